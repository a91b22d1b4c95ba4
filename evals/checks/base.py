from abc import abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

from evals.extraction import Extraction
from evals.options import Options
from evals.results import Subject
from providers.chat import Chat, Reply

Ask = Callable[[str, Chat], Awaitable[Reply]]
Values = dict[str, Any]  # a check's inputs by name, after mapping and extraction; "output" is always text
Grade = tuple[float, str]  # a score from 0 to 1, and its reason


class MissingError(Exception):
    """The check lacks what it needs, through no fault of the answer. The message names what."""


class Check(Options):
    kind: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]
    graded: ClassVar[bool] = False  # whether it gives scores between 0 and 1, so that the threshold matters

    extract: Extraction | None = None
    extract_expected: Extraction | None = None

    @property
    def title(self) -> str:
        """What a scorer is called unless it is given a name."""
        return self.label

    @property
    def inputs(self) -> list[str]:
        """What it reads, each of which a mapping may point elsewhere."""
        return ["output"]

    @property
    def optional_inputs(self) -> list[str]:
        return []


class LocalCheck(Check):
    """A check that calls nothing."""

    @abstractmethod
    def grade(self, values: Values, subject: Subject) -> Grade: ...


def alternatives(expected: Any) -> list[Any]:
    """Where Expected is a list, any of its items may match. A blank one would match anything, so it is left out."""
    return [item for item in expected if not is_blank(item)] if isinstance(expected, list) else [expected]


def is_blank(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(is_blank, value))
    return value is None or (isinstance(value, str) and not value.strip())


def clip(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(*texts: str) -> str:
    return " or ".join([f"“{clip(text)}”" for text in texts[:3]]) + (" or …" if len(texts) > 3 else "")
