from collections.abc import Collection
from tempfile import TemporaryFile
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from datasets.models import Snapshot
from evals.checks.figures import Reported
from evals.graph import nodes_of
from experiments.actions.parts import take
from experiments.actions.series import add_experiment, check_place, pin_snapshot
from experiments.columns.llm import prompt_version
from experiments.models import Column, Experiment, Scorer
from experiments.outputs import Ingest, read_outputs, require_list
from experiments.preview import require_prices
from experiments.resolving import base_key, resolve_scorers, rows_to_run
from experiments.running import cells
from experiments.running.planning import plan
from experiments.scope import scope
from experiments.spec import MAX_SCORERS
from experiments.spool import Spool
from history.audit import record


@transaction.atomic
def prepare(data: Any, *, actor: Actor) -> tuple[Snapshot, int, Column]:
    """Refuse what an ingest would, before its outputs are paid for. Gives the snapshot and number of rows to run."""
    actor.require(Role.EDITOR)
    spec = Ingest.read(data)
    snapshot, rows, base, column = _setting(spec, actor)
    _named_scorers(spec, snapshot, base, actor)
    check_place(spec, snapshot.dataset)
    return snapshot, rows, column


@transaction.atomic
def ingest(data: Any, *, actor: Actor) -> Experiment:
    """Store outputs from the user's own code as an experiment, all or none, for the workers to score."""
    actor.require(Role.EDITOR)
    if not isinstance(data, dict):
        raise ValidationError("This must be an object.")
    spec = Ingest.read({key: value for key, value in data.items() if key != "outputs"})
    if spec.upload and data.get("outputs") is not None:
        raise ValidationError({"upload": "Give either outputs or an upload."})
    snapshot, rows, base, column = _setting(spec, actor)
    outputs = take(spec.upload, actor=actor) if spec.upload else require_list(data.get("outputs"))
    scales = _scales(_named_scorers(spec, snapshot, base, actor))
    with TemporaryFile() as file:
        spool = Spool(read_outputs(outputs, column, scope(snapshot, rows), scales), file)
        _add_implied_scorers(spec, list(spool.scores), scales)
        scorers = resolve_scorers(actor.project, spec, snapshot, base, spool.metadata)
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
            repetitions=spool.repetitions,
            system_version_label=spec.system_version_label,
        )
        for drafts in spool.batches():
            for draft in drafts:
                draft.await_scores(len(scorers))
            cells.write(experiment.latest, drafts)
    experiment.latest.save(update_fields=["tallies"])
    plan(experiment.latest, answering=[])
    record(actor, "experiment.ingested", experiment, dataset=str(snapshot), outputs=spool.count)
    return experiment


def _setting(spec: Ingest, actor: Actor) -> tuple[Snapshot, int, str, Column]:
    snapshot = pin_snapshot(spec, actor=actor)
    rows, base = rows_to_run(snapshot, spec.limit), base_key(spec, snapshot)
    column = Column(
        kind=Column.Kind.EXTERNAL,
        place=0,
        label=spec.system_version_label or "Your system",
        model=spec.model,
        prompt_version=prompt_version(actor.project, spec.prompt, spec.version),
        reads=[key for key in snapshot.input_keys if key != base],
    )
    return snapshot, rows, base, column


def _named_scorers(spec: Ingest, snapshot: Snapshot, base: str, actor: Actor) -> list[Scorer]:
    """Those that the request names, as far as they can be checked before its outputs are read."""
    scorers = resolve_scorers(actor.project, spec, snapshot, base, None)
    if spec.spending_cap:
        require_prices([], scorers, {}, snapshot)
    return scorers


def _scales(scorers: list[Scorer]) -> dict[str, float]:
    steps = [node.step for scorer in scorers for node in nodes_of(scorer.graph)]
    return {step.score: step.out_of for step in steps if isinstance(step, Reported)}


def _add_implied_scorers(spec: Ingest, reported: list[str], named: Collection[str]) -> None:
    """Each of the user's own scores counts as a scorer. With no scorer at all, outputs must match Expected."""
    if len(reported) > MAX_SCORERS:
        raise ValidationError({"outputs": f"These hold {len(reported)} names of scores, and may hold {MAX_SCORERS}."})
    spec.scorers += [{"check": "reported", "score": name} for name in reported if name not in named]
    if not (spec.scorers or spec.evaluator_ids or spec.judge):
        spec.scorers = [{"check": "exact_match"}]
