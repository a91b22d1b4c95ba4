"""A function of the user's own. Its parameters name what it reads."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import Field, field_validator

from evals.checks.base import FAIL, PASS, PASS_FAIL, Check, Choices, chosen, clip
from evals.mapping import FACTS
from evals.results import Answer
from history.fields import as_text
from jobs.sandbox import CodeError, parameters_of

FUNCTION = "evaluate"
EXAMPLE = f"""\
def {FUNCTION}(output):
    words = len(output.split())
    return {{"answer": words <= 100, "reason": f"{{words}} words"}}
"""


class Python(Check):
    kind = "python"
    label = "Python"
    summary = "A function of your own, run in a sandbox."

    code: str = Field(
        EXAMPLE,
        title="Code",
        description="Parameters name what it reads: output, input, expected, tool_calls or any field. "
        "Return True or False, a score from 0 to 1, or a dict with answer, score and reason. "
        "Press Escape, then Tab, to leave the editor.",
        max_length=20_000,
    )
    choices: Choices = Field(
        [], title="Choices", description="One a line, if it returns one of these instead of passing or failing."
    )

    @field_validator("code")
    @classmethod
    def _callable(cls, code: str) -> str:
        parameters_of(code, FUNCTION)
        return code

    @cached_property
    def _parameters(self) -> dict[str, bool]:
        with suppress(CodeError):  # a form asks while the code is still being typed
            return parameters_of(self.code, FUNCTION)
        return {}

    @property
    def inputs(self) -> list[str]:
        return [name for name in self._parameters if name not in FACTS]

    @property
    def optional_inputs(self) -> list[str]:
        return [name for name, has_default in self._parameters.items() if has_default]

    @property
    def facts(self) -> list[str]:
        return [name for name in self._parameters if name in FACTS]

    @property
    def answers(self) -> Sequence[str]:
        return self.choices or PASS_FAIL

    @property
    def graded(self) -> bool:
        return not self.choices

    def understand(self, returned: Any) -> Answer:
        """Raises ValueError if it is no answer."""
        parts = returned if isinstance(returned, dict) else {"score" if _is_number(returned) else "answer": returned}
        said, score = parts.get("answer"), parts.get("score")
        if set(parts) - {"answer", "score", "reason"} or (said is None and (score is None or self.choices)):
            wanted = f"one of {', '.join(self.choices)}" if self.choices else "True, False, a score from 0 to 1"
            raise ValueError(f"It returned {clip(repr(returned))}. Return {wanted}, or a dict with answer and reason.")
        if score is not None and not (_is_number(score) and 0 <= score <= 1):
            raise ValueError(f"The score, {clip(repr(score))}, is not a number from 0 to 1.")
        reason = clip(as_text(parts.get("reason") or f"Returned {score if said is None else said}"), 1000)
        if isinstance(said, bool) and not self.choices:
            said = PASS if said else FAIL
        choice = None if said is None else chosen(said, self.answers)
        return Answer(choice, None if score is None else float(score), reason)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
