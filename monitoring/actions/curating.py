"""Learning from results: as rows of a dataset."""

from dataclasses import replace

from django.core.exceptions import ValidationError

from accounts.actor import Actor
from accounts.roles import Role
from evals.models import Eval
from monitoring.listing import Entry, Selection, entries
from traces.actions.curating import Curated, add_to_dataset
from traces.candidates import Candidate, from_traffic
from traces.spans import Level

MOST = 1000


def send_to_dataset(saved: Eval, selection: Selection, dataset: str, *, actor: Actor) -> Curated:
    """The newest of the selection. The output and the verdicts go along as metadata, and Expected stays empty."""
    actor.require(Role.EDITOR, saved.project_id)
    chosen = {entry.target.pk: entry for entry in reversed(entries(saved, list(selection.of(saved)[:MOST])))}
    if not chosen:
        raise ValidationError("No result matches, so there is nothing to add.")
    home = actor.project.get_absolute_url()
    by_path = {entry.target.get_absolute_url().removeprefix(home): entry for entry in chosen.values()}
    candidates = from_traffic(actor.project, Level(saved.level), list(chosen))
    described = [_described(candidate, by_path[candidate.path]) for candidate in candidates]
    return add_to_dataset(dataset, described, actor=actor)


def _described(candidate: Candidate, entry: Entry) -> Candidate:
    metadata = {"output": candidate.output, "verdict": entry.result.verdict, "reason": entry.result.reason}
    if entry.label:
        metadata |= {"right_verdict": entry.label.verdict, "note": entry.label.note}
    return replace(candidate, metadata=metadata)
