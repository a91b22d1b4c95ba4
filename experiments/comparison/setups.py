"""How two sides were set up: what differs between them, and which column of one run stands for one of another."""

from collections.abc import Container, Iterator, Sequence

from experiments.columns import answerer_of
from experiments.comparison.sides import Side, rewritten
from experiments.comparison.summary import Change
from experiments.models import Column


def changes(baseline: Side, candidate: Side) -> list[Change]:
    setups = _setup(baseline), _setup(candidate, rewritten(baseline, candidate))
    return [
        Change(dimension, before, after)
        for (dimension, old, before), (_, new, after) in zip(*setups, strict=True)
        if old != new
    ]


def matching(column: Column, others: Sequence[Column]) -> Column:
    """The one most like `column` of those with its model, prompt, agent or service, else the first."""

    def likeness(other: Column) -> tuple[bool, ...]:
        (ours, our_version), (theirs, their_version) = _wording(column), _wording(other)
        model, prompt = bool(column.model) and column.model == other.model, bool(ours) and ours == theirs
        if not (model or prompt):
            return ()
        alike = (
            our_version == their_version,
            prompt,
            column.params == other.params,
            column.provider_id == other.provider_id,
        )
        return model, *alike, model and column.place == other.place

    return max(others, key=likeness)


def _wording(column: Column) -> tuple[object, object]:
    """What is under test, whatever the model, and which version of it."""
    if prompt := column.prompt_version:
        return prompt.prompt_id, prompt
    if agent := column.agent_version:
        return agent.agent_id, agent
    inline = column.instructions or None
    return column.service_id or inline, column.service_id or inline


def _setup(side: Side, new_code: Container[str] = ()) -> Iterator[tuple[str, object, str]]:
    """Each dimension, with what decides whether it changed, and how to say it."""
    column, experiment, scorers = side.column, side.experiment, side.revision.scorers
    label = experiment.system_version_label
    yield "dataset", experiment.snapshot_id, str(experiment.snapshot)
    yield from answerer_of(column, experiment.snapshot).facets()
    roles = [(scorer.fingerprint, scorer.required, scorer.fingerprint in new_code) for scorer in scorers]
    names = [
        scorer.name + " (optional)" * (not scorer.required) + " (changed code)" * (scorer.fingerprint in new_code)
        for scorer in scorers
    ]
    yield "scorers", set(roles), ", ".join(names) or "none"
    yield "system", label, label or "no label"
