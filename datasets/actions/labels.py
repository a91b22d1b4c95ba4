"""Expected from somewhere other than a file or a form: a run's answers, and proposals that a person reviews."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from django.core.exceptions import ValidationError

from accounts.actor import Actor
from accounts.roles import Role
from datasets.actions.rows import UNCHANGED, current
from datasets.actions.versions import cut, keep_edits
from datasets.actions.working import editing, explicit, write
from datasets.models import Dataset, Origin, Row, Snapshot
from datasets.values import as_label, same, same_cells
from history.audit import record
from history.validating import storable_in

Outcome = Literal["confirmed", "proposed", "kept", "edited"]


class Label(NamedTuple):
    value: Any
    confirmed: bool


def set_labels(
    dataset: Dataset,
    labels: Mapping[int, Label],
    origin: Origin,
    version_name: str,
    *,
    overwrite: bool,
    seen: Snapshot | None,
    actor: Actor,
) -> dict[int, Outcome]:
    """Label rows by scenario, cut a version if any changed, and say what became of each.

    A row that has been edited or deleted since `seen`, the version that the labels were made for, is left alone.
    """
    outcomes: dict[int, Outcome] = dict.fromkeys(labels, "edited")

    def labelled() -> Iterator[Row]:
        for row in dataset.rows.filter(scenario__any=labels.keys() - edited).iterator():
            label = labels[row.scenario]
            if row.expected is not None and (not overwrite or same(row.expected, label.value)):
                outcomes[row.scenario] = "kept"
            elif label.confirmed:
                outcomes[row.scenario] = "confirmed"
                row.expected, row.origin, row.proposal, row.proposal_origin = label.value, origin, None, None
                yield row
            else:
                outcomes[row.scenario] = "proposed"
                if not same(row.proposal, label.value):
                    row.proposal, row.proposal_origin = label.value, origin
                    yield row

    with editing(dataset, actor):
        edited = _edited_since(seen, origin) if seen else set()
        rows = list(labelled())
        if rows:
            keep_edits(dataset, actor, f"Before {version_name}"[:120])
            write(dataset, rows)
            record(actor, "dataset.labels_saved", dataset, rows=len(rows), run=origin.get("run_name"))
            cut(dataset, actor, version_name[:120])
    return outcomes


def review(
    dataset: Dataset, scenario: int, revision: int, *, confirm: bool, corrected: Any = UNCHANGED, actor: Actor
) -> None:
    """Make a row's proposal its Expected, perhaps corrected, or throw it away."""
    with editing(dataset, actor, Role.GRADER):
        row = current(dataset, scenario, revision)
        if row.proposal_origin is None:
            raise ValidationError("This row has no proposal.")
        if confirm and (corrected is UNCHANGED or same(corrected, row.proposal)):
            row.expected, row.origin = row.proposal, row.proposal_origin | {"confirmed_by": actor.name}
        elif confirm:
            if as_label(corrected) is None:
                raise ValidationError({"expected": "An empty label cannot be confirmed. Reject it instead."})
            row.expected, row.origin = storable_in(corrected, "expected")[0], explicit(actor)
        row.proposal = row.proposal_origin = None
        write(dataset, [row])
        record(actor, "dataset.proposal_confirmed" if confirm else "dataset.proposal_rejected", dataset, row=scenario)


def _edited_since(seen: Snapshot, origin: Origin) -> set[int]:
    """The scenarios whose values have changed, or whose Expected has, unless this same run changed it."""
    was = {row.scenario: row for row in seen.rows.filter(valid_to__isnull=False).only("scenario", "values", "expected")}
    now = seen.dataset.rows.filter(valid_from__gt=seen.number).only("scenario", "values", "expected", "origin")
    return {
        row.scenario
        for row in now.iterator()
        if (old := was.get(row.scenario))
        and not (
            same_cells(old.values, row.values, seen.keys)
            and (same(old.expected, row.expected) or (row.origin or {}).get("run") == origin.get("run"))
        )
    }
