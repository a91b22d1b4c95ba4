"""Outputs from the user's own code, as an ingest request holds them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, MutableSequence
from typing import Annotated, Any, Self
from uuid import UUID

import pydantic
from django.core.exceptions import ValidationError
from pydantic import Field

from experiments.grading import CellStatus
from experiments.models import Column
from experiments.running.cells import Draft
from experiments.scope import Scope
from experiments.spec import MAX_CELLS, MAX_REPETITIONS, Grading, Label, Name, Number, Series
from history.fields import as_text
from history.validating import Shape, validated, within

MAX_PROBLEMS = 20
Amount = Annotated[float, Field(ge=0, le=1e12)]
Tokens = Annotated[int, Field(ge=0, lt=2**30)]


class Upload(Shape):
    id: UUID
    count: int = Field(ge=1, le=MAX_CELLS)


class Ingest(Series, Grading):
    upload: Upload | None = Field(default=None, description="Parts that were sent before, in place of `outputs`.")
    limit: Number | None = Field(default=None, description="Only the first so many rows.")
    system_version_label: Label = Field(default="", description="What tells builds apart, such as a commit.")
    prompt: Label = Field(default="", description="The saved prompt that your code ran.")
    version: Number | None = Field(default=None, description="Of that prompt.")
    model: Label = Field(default="", description="The model that your code asked.")


class Output(Shape):
    item_position: int | None = Field(default=None, strict=True, description="The row's position, from 0.")
    scenario_id: int | None = Field(default=None, description="The row's id, in place of its position.")
    repetition: int = Field(default=0, ge=0, lt=MAX_REPETITIONS)
    output: Any = None
    error: str = Field(default="", description="Why there is no output.")
    tool_calls: list[dict[str, Any]] | None = None
    agent_run_id: Label = Field(default="", description="The id of its trace.")
    scores: dict[Name, Amount | None] = Field(default_factory=dict, description="Your own, by name.")
    score_errors: dict[Name, str] = Field(default_factory=dict, description="Why a score is missing.")
    metadata: dict[str, Any] = Field(default_factory=dict)
    cost: Amount | None = Field(default=None, description="In US dollars.")
    latency_ms: Amount | None = None
    tokens: Tokens | None = None

    @pydantic.model_validator(mode="after")
    def _complete(self) -> Self:
        if self.item_position is None and self.scenario_id is None:
            raise ValueError("Give item_position or scenario_id.")
        if (self.output is not None or self.tool_calls is not None) == bool(self.error):
            raise ValueError("Give either output or error.")
        return self


def require_list(outputs: Any) -> list[Any]:
    if not isinstance(outputs, list) or not 0 < len(outputs) <= MAX_CELLS:
        raise ValidationError({"outputs": f"Give a list of 1 to {MAX_CELLS:,} outputs."})
    return outputs


def read_outputs(outputs: Iterable[Any], column: Column, scope: Scope, scales: Mapping[str, float]) -> Iterator[Draft]:
    """A cell for each output. It ends in a refusal if some are bad, which names the first of them by their index.

    `scales` has the highest value of each score that a scorer reads. That of any other is 1.
    """
    rows, scenarios = scope.rows.tolist(), scope.scenarios.tolist()
    positions = {scenario: position for position, scenario in enumerate(scenarios)}
    # For each repetition, the index of the output at each position.
    first_seen: dict[int, MutableSequence[int]] = defaultdict(lambda: array("i", [-1]) * len(rows))
    problems: dict[str, list[ValidationError]] = {}
    for index, data in enumerate(outputs):
        try:
            with within(f"outputs[{index}]"):
                output, repaired = validated(Output, data)
                position = _position(output, positions)
                _require_on_scale(output, scales)
                if (first := first_seen[output.repetition][position]) >= 0:
                    message = f"Position {position} is already in outputs[{first}]. Number repeats with `repetition`."
                    raise ValidationError({_locator(output): message})
        except ValidationError as error:
            if len(error.update_error_dict(problems)) >= MAX_PROBLEMS:
                break
        else:
            first_seen[output.repetition][position] = index
            cell = Draft(column.pk, rows[position], scenarios[position], position, output.repetition, repaired=repaired)
            yield _filled(cell, output)
    if problems:
        raise ValidationError(problems)


def _require_on_scale(output: Output, scales: Mapping[str, float]) -> None:
    for name, score in output.scores.items():
        if score is not None and score > (best := scales.get(name, 1)):
            message = f"{score:g} is above {best:g}. For another scale, give a “reported” scorer its “out_of”."
            raise ValidationError({f"scores.{name}": message})


def _locator(output: Output) -> str:
    return "item_position" if output.scenario_id is None else "scenario_id"


def _position(output: Output, positions: dict[int, int]) -> int:
    position = output.item_position if output.scenario_id is None else positions.get(output.scenario_id)
    if position is None:
        raise ValidationError({"scenario_id": f"This version of the dataset has no row {output.scenario_id}."})
    if not 0 <= position < len(positions):
        raise ValidationError({"item_position": f"{position} is not a position from 0 to {len(positions) - 1}."})
    if output.item_position not in (None, position):
        raise ValidationError({"item_position": f"Row {output.scenario_id} is at position {position}."})
    return position


def _filled(cell: Draft, output: Output) -> Draft:
    if output.error:
        cell.status, cell.error = CellStatus.ERRORED, output.error
    elif output.output is not None:
        cell.output = as_text(output.output)
    scores = {name: score for name, score in output.scores.items() if score is not None} | output.score_errors
    extras = {"agent_run_id": output.agent_run_id, "scores": scores, "metadata": output.metadata}
    cell.extras = {name: value for name, value in extras.items() if value}
    cell.tool_calls, cell.tokens = output.tool_calls, output.tokens
    cell.cost, cell.latency_ms = output.cost, output.latency_ms
    return cell
