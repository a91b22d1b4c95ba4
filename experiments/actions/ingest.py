from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.series import add_experiment, pin_snapshot
from experiments.grading import CellStatus
from experiments.models import Column, Experiment
from experiments.outputs import Ingest, read_outputs
from experiments.preview import rows_to_run
from experiments.resolving import base_key, prompt_version, resolve_scorers
from experiments.running import cells
from experiments.running.planning import plan
from experiments.scope import scope
from experiments.spec import MAX_SCORERS
from history.audit import record


@transaction.atomic
def ingest(data: Any, *, actor: Actor) -> Experiment:
    """Store outputs from the user's own code as an experiment, all or none, for the workers to score."""
    actor.require(Role.EDITOR)
    if not isinstance(data, dict):
        raise ValidationError("Expected a JSON object.")
    spec = Ingest.parse({key: value for key, value in data.items() if key != "outputs"})
    snapshot = pin_snapshot(spec, actor=actor)
    rows, base = rows_to_run(snapshot, None), base_key(spec, snapshot)
    column = Column(
        place=0,
        label=spec.system_version_label or "Your system",
        model=spec.model,
        prompt_version=prompt_version(actor.project, spec.prompt, spec.version),
        reads=[key for key in snapshot.input_keys if key != base],
    )
    drafts = read_outputs(data.get("outputs"), column, scope(snapshot, rows))
    _add_implied_scorers(spec, _names(drafts, "scores"))
    scorers = resolve_scorers(actor.project, spec, snapshot, base, _names(drafts, "metadata"))

    experiment = add_experiment(
        spec,
        spec,
        snapshot,
        [column],
        scorers,
        base=base,
        actor=actor,
        type=Experiment.Type.EXTERNAL,
        row_count=rows,
        repetitions=1 + max(draft.repetition for draft in drafts),
        system_version_label=spec.system_version_label,
    )
    for draft in drafts:
        if draft.status != CellStatus.ERRORED:
            draft.await_scores(len(scorers))
    cells.write(experiment.latest, drafts)
    experiment.latest.save(update_fields=["tallies"])
    plan(experiment.latest, answering=[])
    record(actor, "experiment.ingested", experiment, dataset=str(snapshot), outputs=len(drafts))
    return experiment


def _names(drafts: list[cells.Draft], extra: str) -> list[str]:
    return list(dict.fromkeys(name for draft in drafts for name in draft.extras.get(extra, ())))


def _add_implied_scorers(spec: Ingest, reported: list[str]) -> None:
    """Each of the user's own scores counts as a scorer. With no scorer at all, outputs must match Expected."""
    if len(reported) > MAX_SCORERS:
        raise ValidationError({"outputs": f"These hold {len(reported)} names of scores, and may hold {MAX_SCORERS}."})
    listed = [scorer.get("score") for scorer in spec.scorers if scorer.get("check") == "reported"]
    spec.scorers += [{"check": "reported", "score": name} for name in reported if name not in listed]
    if not (spec.scorers or spec.evaluator_ids or spec.judge):
        spec.scorers = [{"check": "exact_match"}]
