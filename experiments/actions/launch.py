from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.series import add_experiment, pin_snapshot
from experiments.fitting import require_values
from experiments.models import Experiment
from experiments.preview import forecast_run, rows_to_run
from experiments.resolving import base_key, require_scorable, resolve_agreement, resolve_columns, resolve_scorers
from experiments.running.planning import plan
from experiments.spec import MAX_CELLS, Spec
from history.audit import record


@transaction.atomic
def launch(data: Any, *, actor: Actor) -> Experiment:
    """Start the experiment that a spec describes. The workers take it from here."""
    actor.require(Role.EDITOR)
    spec = Spec.read(data)
    snapshot = pin_snapshot(spec, actor=actor)
    base = base_key(spec, snapshot)
    columns = resolve_columns(actor.project, spec.type, spec.columns, snapshot, base)
    scorers = resolve_scorers(actor.project, spec, snapshot, base)
    require_scorable(columns, scorers, snapshot)
    rows = rows_to_run(snapshot, spec.limit)
    if (cells := rows * spec.repetitions * len(columns)) > MAX_CELLS:
        raise ValidationError({"limit": f"This would be {cells:,} cells, and a run may have {MAX_CELLS:,}."})
    require_values(columns, snapshot, rows)
    agreement = resolve_agreement(actor.project, spec)
    if spec.spending_cap:
        forecast = forecast_run(columns, scorers, snapshot, list(snapshot.rows[:1]), 1)
        forecast.add_agreement(agreement, columns, 1)
        forecast.require_prices()

    experiment = add_experiment(
        spec,
        spec,
        snapshot,
        columns,
        scorers,
        base=base,
        actor=actor,
        type=spec.type,
        row_count=rows,
        repetitions=spec.repetitions,
        early_stopping=spec.early_stopping,
        agreement=agreement,
    )
    plan(experiment.latest, answering=columns)
    labels = [column.label for column in columns]
    record(actor, "experiment.started", experiment, dataset=str(snapshot), columns=labels, cells=cells)
    return experiment
