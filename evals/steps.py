"""The steps that make sense only in a graph, and the list of all kinds."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from evals.checks import CHECKS
from evals.checks.base import NO, PASS_FAIL, TEXT, YES, YES_NO, Choices, Step, Values, clip, is_blank
from evals.checks.text import fold
from evals.mapping import FACTS
from evals.results import Answer
from history.fields import as_text
from history.validating import StrictShape
from media.references import AUDIO, IMAGE

MAX_CONDITIONS = 20
OPS = {
    "is": "is",
    "is_not": "is not",
    "contains": "contains",
    "lacks": "does not contain",
    "at_least": "is at least",
    "below": "is below",
    "present": "is set",
    "absent": "is not set",
}
OPTION_WORDS = {
    "answer": {"score": "A score from 0 to 1", "yes_no": "Yes or no", "choice": "One of several choices"},
    "match": {"all": "All conditions hold", "any": "Any condition holds"},
    "verdict": {"pass": "Pass", "fail": "Fail", "skipped": "Skipped"},
}


class Condition(StrictShape):
    field: str = Field(min_length=1, max_length=200)
    op: str = "is"
    value: str | float | bool = ""

    @model_validator(mode="after")
    def _comparable(self) -> Self:
        if self.op not in OPS:
            raise ValueError(f"“op” is one of: {', '.join(OPS)}.")
        if self.op in ("at_least", "below") and _number(self.value) is None:
            raise ValueError(f"“{clip(self.field)} {OPS[self.op]}” needs a number.")
        if self.op not in ("present", "absent") and not 0 < len(as_text(self.value)) <= 1000:
            raise ValueError(f"“{clip(self.field)} {OPS[self.op]}” needs a value, of up to 1,000 characters.")
        return self

    def __str__(self) -> str:
        return f"{self.field} {OPS[self.op]} {'' if self.op in ('present', 'absent') else self.text}".strip()

    @property
    def text(self) -> str:
        return as_text(self.value).removesuffix(".0") if isinstance(self.value, float) else as_text(self.value)

    def holds(self, found: Any) -> bool:
        if self.op in ("present", "absent"):
            return is_blank(found) == (self.op == "absent")
        if self.op in ("at_least", "below"):
            number = _number(found)
            return number is not None and (number >= float(self.value)) == (self.op == "at_least")
        if self.op in ("contains", "lacks"):
            holds = found is not None and fold(self.text, True) in fold(as_text(found), True)
            return holds == (self.op == "contains")
        same = found == _number(self.value) if type(found) in (int, float) else as_text(found) == self.text
        return (found is not None and same) == (self.op == "is")


class Filter(Step):
    kind = "filter"
    label = "Filter"
    summary = "Goes one way if conditions on the fields hold, and another if not."
    takes = (TEXT, AUDIO, IMAGE)

    conditions: list[Condition] = Field(title="Conditions", min_length=1, max_length=MAX_CONDITIONS)
    match: Literal["all", "any"] = Field("all", title="Answers yes if")

    @property
    def title(self) -> str:
        joint = " and " if self.match == "all" else " or "
        return clip(joint.join(map(str, self.conditions)), 60) or self.label

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(one.field for one in self.conditions if one.field not in FACTS))

    @property
    def optional_inputs(self) -> list[str]:
        return self.inputs

    @property
    def facts(self) -> list[str]:
        return [one.field for one in self.conditions if one.field in FACTS]

    @property
    def answers(self) -> Sequence[str]:
        return YES_NO

    def decide(self, values: Values) -> Answer:
        held = [str(one) for one in self.conditions if one.holds(values.get(one.field))]
        if len(held) >= (len(self.conditions) if self.match == "all" else 1):
            return Answer(YES, reason=clip(f"True: {'; '.join(held)}", 300))
        return Answer(
            NO, reason=clip(f"Not true: {'; '.join(str(one) for one in self.conditions if str(one) not in held)}", 300)
        )


class Review(Step):
    kind = "human"
    label = "Human review"
    summary = "Waits until a person has chosen an answer."
    takes = (TEXT, AUDIO, IMAGE)

    question: str = Field("Is this a good answer?", title="Question for the grader", min_length=1, max_length=2000)
    choices: Choices = Field(list(PASS_FAIL), title="Choices", description="One a line.", min_length=2)

    @property
    def inputs(self) -> list[str]:
        return ["output", "input"]

    @property
    def optional_inputs(self) -> list[str]:
        return ["input"]

    @property
    def answers(self) -> Sequence[str]:
        return self.choices


class Ending(Step):
    kind = "verdict"
    label = "Verdict"
    summary = "Ends the eval as a pass, a fail or skipped."

    verdict: Literal["pass", "fail", "skipped"] = Field("pass", title="Verdict")
    score: float | None = Field(
        None,
        title="Score",
        description="If empty: that of the step before, if it agrees, or else 1 for a pass and 0 for a fail.",
        ge=0,
        le=1,
    )
    reason: str = Field("", title="Reason", description="If empty: that of the step before.", max_length=1000)

    @property
    def title(self) -> str:
        return self.verdict.capitalize()

    @property
    def inputs(self) -> list[str]:
        return []

    @property
    def answers(self) -> Sequence[str]:
        return ()


KINDS: dict[str, type[Step]] = {**CHECKS, **{step.kind: step for step in (Filter, Review, Ending)}}


def _number(value: Any) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        return float(value)
    return None
