from abc import abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, ClassVar

from django.core.exceptions import ValidationError
from pydantic import AfterValidator, Field, field_validator

from evals.extraction import Extraction
from evals.results import Answer, Subject
from history.fields import as_text
from history.validating import StrictShape
from providers.calls import Call
from providers.chat import Reply
from providers.models import ModelType
from providers.params import check_params

Ask = Callable[[str, Call], Awaitable[Reply]]
Values = dict[str, Any]  # a check's inputs by name, after mapping and extraction; "output" is always text
Grade = tuple[float, str]  # a score from 0 to 1, and its reason

PASS_FAIL = PASS, FAIL = "pass", "fail"
YES_NO = YES, NO = "yes", "no"
DEFAULT_THRESHOLD = 0.7
TEXT = "text"


def _distinct(choices: list[str]) -> list[str]:
    choices = [choice.strip() for choice in choices]
    if len(choices) == 1 or len({choice.casefold() for choice in choices if choice}) < len(choices):
        raise ValueError("Give two or more choices, all different.")
    return choices


Choices = Annotated[list[Annotated[str, Field(max_length=60)]], Field(max_length=12), AfterValidator(_distinct)]


class MissingError(Exception):
    """The check lacks what it needs, through no fault of the answer. The message names what."""


class Step(StrictShape):
    """What one step of an eval does."""

    kind: ClassVar[str]
    label: ClassVar[str]
    summary: ClassVar[str]
    lower_is_better: ClassVar[bool] = False
    takes: ClassVar[tuple[str, ...]] = (TEXT,)  # what the answer may be: text, audio or an image

    @property
    def title(self) -> str:
        """What it is called unless it is given a name."""
        return self.label

    @property
    def inputs(self) -> list[str]:
        """What it reads, each of which a mapping may point elsewhere."""
        return ["output"]

    @property
    def optional_inputs(self) -> list[str]:
        return []

    @property
    def facts(self) -> list[str]:
        """Which of `evals.mapping.FACTS` it reads."""
        return []

    @property
    def answers(self) -> Sequence[str]:
        """All that it can say. Each needs a route."""
        return PASS_FAIL

    @property
    def graded(self) -> bool:
        """Whether it gives scores between 0 and 1, so that the threshold matters."""
        return False

    @property
    def threshold_label(self) -> str:
        return "Passes up to a score of" if self.lower_is_better else "Passes from a score of"

    @property
    def usual_threshold(self) -> float:
        return 0.3 if self.lower_is_better else DEFAULT_THRESHOLD


class Check(Step):
    """A step that can be a scorer by itself."""

    extract: Extraction | None = None
    extract_expected: Extraction | None = None


class LocalCheck(Check):
    """A check that calls nothing."""

    @abstractmethod
    def grade(self, values: Values, subject: Subject) -> Grade: ...


class ModelCheck(Check):
    """A check that calls a model, and so costs money."""

    model_type: ClassVar[str] = ModelType.LLM

    provider: str = Field(title="Provider", min_length=1, max_length=200)
    model: str = Field(title="Model", min_length=1, max_length=200)
    params: dict[str, Any] = Field({}, title="Parameters", description='As JSON, such as {"temperature": 0}.')

    @field_validator("params")
    @classmethod
    def _sendable(cls, params: dict[str, Any]) -> dict[str, Any]:
        try:
            return check_params(params, cls.model_type)
        except ValidationError as error:
            raise ValueError(" ".join(error.messages)) from None

    @abstractmethod
    def request(self, values: Values) -> Call: ...

    @abstractmethod
    def conclude(self, reply: str, values: Values) -> Answer:
        """Raises ValueError if the reply is unusable."""


def alternatives(expected: Any) -> list[Any]:
    """Where Expected is a list, any of its items may match. A blank one would match anything, so it is left out."""
    return [item for item in expected if not is_blank(item)] if isinstance(expected, list) else [expected]


def chosen(said: Any, choices: Sequence[str]) -> str:
    """The choice that was meant, whatever its letter case, or ValueError."""
    for choice in choices:
        if isinstance(said, str) and said.strip().rstrip(".。").casefold() == choice.rstrip(".。").casefold():
            return choice
    raise ValueError(f"The answer {quote(as_text(said))} is not one of: {', '.join(choices)}.")


def is_blank(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(is_blank, value))
    return value is None or (isinstance(value, str) and not value.strip())


def clip(text: str, length: int = 80) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(*texts: str) -> str:
    return " or ".join([f"“{clip(text)}”" for text in texts[:3]]) + (" or …" if len(texts) > 3 else "")
