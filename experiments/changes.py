"""What an edit changes, and so what has to run again."""

from dataclasses import dataclass
from itertools import chain, count
from typing import Any

from django.core.exceptions import ValidationError

from evals.scoring import spec_of
from experiments.columns import answerer_of
from experiments.fitting import require_values
from experiments.forecast import Forecast
from experiments.models import Column, Experiment, Revision, Scorer
from experiments.naming import free_name
from experiments.preview import SAMPLE_ROWS, forecast_run, request_tokens, require_prices
from experiments.resolving import base_key, require_room, require_scorable, resolve_columns, resolve_scorers
from experiments.scope import metadata_names
from experiments.spec import Edit


@dataclass
class Change:
    settings: Edit
    base: str
    kept: list[Column]
    added: list[Column]  # not yet saved
    removed: list[Column]
    scorers: list[Scorer]  # all of them, not yet saved
    standing: list[int | None]  # for each scorer, the place of the old one whose results still hold
    rescores: bool
    forecast: Forecast

    @property
    def summary(self) -> str:
        """Empty if nothing would run."""
        parts = [f"added {column}" for column in self.added] + [f"removed {column}" for column in self.removed]
        text = ", ".join(parts + ["changed the scorers"] * self.rescores)
        return text[:1].upper() + text[1:]


def editable_spec(revision: Revision) -> dict[str, Any]:
    """The part of a revision's spec that an edit can change."""
    experiment = revision.experiment
    names = {field["key"]: field["name"] for field in experiment.snapshot.fields}
    columns = [] if experiment.external else revision.columns
    return {
        "columns": [answerer_of(column, experiment.snapshot).spec() for column in columns],
        "scorers": [spec_of(scorer) for scorer in revision.scorers],
        "base_column": names.get(revision.base, ""),
        "concurrency": experiment.concurrency,
        "spending_cap": experiment.spending_cap,
    }


def change_to(experiment: Experiment, data: Any) -> Change:
    """Work out an edit without making it. What `data` leaves out stays as it is."""
    if not isinstance(data, dict):
        raise ValidationError("This must be an object.")
    revision, snapshot = experiment.current, experiment.snapshot
    spec = Edit.read(editable_spec(revision) | data)
    if bool(spec.columns) == experiment.external:
        raise ValidationError(
            {"columns": "An ingested run has none to edit." if spec.columns else "Keep at least one."}
        )
    base = base_key(spec, snapshot)
    wanted = resolve_columns(experiment.project, experiment.type, spec.columns, snapshot, base)
    kept, added, removed = (revision.columns, [], []) if experiment.external else _match(revision.columns, wanted)
    asked = [] if experiment.external else sorted([*kept, *added], key=lambda column: column.place)
    if experiment.agreement:
        _require_voters(asked, experiment.agreement)
    require_room(experiment.cells_per_column * len(asked), "columns")
    require_values(added, snapshot, experiment.row_count)

    scorers = resolve_scorers(experiment.project, spec, snapshot, base, metadata_names(revision))
    require_scorable(wanted, scorers, snapshot)
    old_places = {scorer.fingerprint: scorer.place for scorer in revision.scorers}
    standing = [old_places.get(scorer.fingerprint) for scorer in scorers]
    rescores = base != revision.base or [*map(_role, scorers)] != [*map(_role, revision.scorers)]

    sample = list(snapshot.rows[: min(experiment.row_count, SAMPLE_ROWS)])
    forecast = forecast_run(added, scorers, snapshot, sample, experiment.cells_per_column)
    fresh = [scorer for scorer, place in zip(scorers, standing, strict=True) if place is None]
    for column in kept if rescores else []:
        answers = revision.tally(column).answered
        forecast.rescored += answers
        forecast.add_scoring(column, fresh, answers, request_tokens(column, snapshot, sample))
    if spec.spending_cap:
        require_prices(asked, scorers, experiment.agreement, snapshot)
    return Change(spec, base, kept, added, removed, scorers, standing, rescores, forecast)


def _match(old: list[Column], wanted: list[Column]) -> tuple[list[Column], list[Column], list[Column]]:
    """Kept, added and removed. An added column takes a removed one's place, so an edit in place stays in place."""
    kept, added, removed = [], [], list(old)
    for column in wanted:
        if same := next((one for one in removed if one.setup == column.setup), None):
            removed.remove(same)
            kept.append(same)
        else:
            added.append(column)
    places = chain((column.place for column in removed), count(old[-1].place + 1))
    labels = {column.label for column in kept}
    for column, place in zip(added, places, strict=False):
        column.place, column.label = place, free_name(column.label, labels)
        labels.add(column.label)
    return kept, added, removed


def _require_voters(columns: list[Column], rule: dict[str, Any]) -> None:
    if len(columns) < 2:
        raise ValidationError({"columns": "This run makes Expected by agreement, which takes at least two columns."})
    if rule["match"] == "judge" and not (rule["provider"] or columns[0].provider):
        raise ValidationError({"columns": "The first column's model judges agreement, so it must have one."})


def _role(scorer: Scorer) -> tuple[object, ...]:
    return scorer.fingerprint, scorer.name, scorer.required, scorer.version_id
