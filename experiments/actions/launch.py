from typing import Any

from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.series import add_experiment, pin_snapshot
from experiments.fitting import require_values
from experiments.models import Experiment
from experiments.preview import require_prices
from experiments.resolving import resolve_run
from experiments.running.planning import plan
from experiments.spec import Spec
from history.audit import record


@transaction.atomic
def launch(data: Any, *, actor: Actor) -> Experiment:
    """Start the experiment that a spec describes. The workers take it from here."""
    actor.require(Role.EDITOR)
    spec = Spec.read(data)
    snapshot = pin_snapshot(spec, actor=actor)
    base, columns, scorers, agreement, rows = resolve_run(actor.project, spec, snapshot)
    require_values(columns, snapshot, rows)
    if spec.spending_cap:
        require_prices(columns, scorers, agreement, snapshot)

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
    labels, cells = [column.label for column in columns], experiment.cells_per_column * len(columns)
    record(actor, "experiment.started", experiment, dataset=str(snapshot), columns=labels, cells=cells)
    return experiment
