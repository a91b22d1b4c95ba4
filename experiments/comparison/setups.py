"""How two sides were set up: what differs between them, and which column of one run stands for one of another."""

from collections.abc import Iterator, Sequence

from experiments.comparison.sides import Side
from experiments.comparison.summary import Change
from experiments.models import Column
from history.fields import as_text


def changes(baseline: Side, candidate: Side) -> list[Change]:
    return [
        Change(dimension, before, after)
        for (dimension, old, before), (_, new, after) in zip(_setup(baseline), _setup(candidate), strict=True)
        if old != new
    ]


def matching(column: Column, others: Sequence[Column]) -> Column:
    """The one most like `column` of those with its model or its prompt, else the first."""

    def likeness(other: Column) -> tuple[bool, ...]:
        ours, theirs = column.prompt_version, other.prompt_version
        model, prompt = column.model == other.model, bool(ours and theirs and ours.prompt_id == theirs.prompt_id)
        if not (model or prompt):
            return ()
        alike = ours == theirs, prompt, column.params == other.params, column.provider_id == other.provider_id
        return model, *alike, model and column.place == other.place

    return max(others, key=likeness)


def _setup(side: Side) -> Iterator[tuple[str, object, str]]:
    """Each dimension, with what decides whether it changed, and how to say it."""
    column, experiment, scorers = side.column, side.experiment, side.revision.scorers
    prompt, label = column.prompt_version, experiment.system_version_label
    yield "dataset", experiment.snapshot_id, str(experiment.snapshot)
    if prompt:  # its hash also covers its model and parameters, which would make one change count as two
        yield "prompt", prompt.messages, str(prompt)
    elif column.provider_id:
        names = [field["name"] for field in experiment.snapshot.fields if field["key"] in column.asks]
        yield "prompt", set(column.asks), f"raw input ({', '.join(names)})"
    else:
        yield "prompt", None, "none"
    model = f"{column.model} on {column.provider}" if column.provider_id else column.model or "your own code"
    yield "model", (column.provider_id, column.model), model
    params = ", ".join(f"{name} {as_text(value)[:40]}" for name, value in column.params.items())
    yield "params", column.params, params or "defaults"
    names = [scorer.name if scorer.required else f"{scorer.name} (optional)" for scorer in scorers]
    yield "scorers", {(scorer.fingerprint, scorer.required) for scorer in scorers}, ", ".join(names) or "none"
    yield "system", label, label or "no label"
