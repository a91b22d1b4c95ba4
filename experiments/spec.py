"""The one description of an experiment, whether a form, the API or the demo asks for it."""

from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import Field, StringConstraints

from evals.scoring import Scorer
from history.validating import Shape

MAX_COLUMNS = 16
MAX_SCORERS = 32
MAX_REPETITIONS = 50
MAX_CONCURRENCY = 1024
MAX_INSTRUCTIONS = 100_000
MAX_CELLS = 5_000_000
DEFAULT_CONCURRENCY = 16
DEFAULT_BASELINE = "default"
ERROR_RATES: list[dict[str, Any]] = [{"check": "word_error_rate"}, {"check": "character_error_rate", "required": False}]

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Number = Annotated[int, Field(ge=1, lt=2**31)]


class ColumnSpec(Shape):
    provider: Label = ""
    model: Label = ""  # by default, the one that the prompt version is meant for
    prompt: Label = ""
    agent: Label = ""
    service: Label = ""
    version: Number | None = None  # of the prompt or the agent; by default, the latest
    params: dict[str, Any] = {}
    inputs: list[str] = []
    instructions: str = Field(default="", max_length=MAX_INSTRUCTIONS)  # of a TTS, STT or Image column
    audio: str = ""  # the dataset's column that an STT column transcribes
    image: str = ""  # the one that an Image column starts from


class JudgeSpec(Shape):
    provider: Name
    model: Name
    rubric: str | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _by_credential(cls, data: Any) -> Any:
        """A provider here holds its own credential, so `credential_id` is another way to name one."""
        if isinstance(data, dict) and data.get("credential_id"):
            data = dict(data)
            data["provider"] = data.pop("credential_id")
        return data


class AgreementSpec(Shape):
    match: Literal["text", "judge"] = "text"
    quorum: Literal["majority", "all"] = "majority"
    overwrite: bool = False
    provider: Label = ""  # the judge; by default, the first column's model
    model: Label = ""


class Grading(Shape):
    """How answers are scored."""

    scorers: list[Scorer] = Field(default=[], max_length=MAX_SCORERS)
    evaluator_ids: list[Name] = Field(default=[], max_length=MAX_SCORERS)
    judge: JudgeSpec | None = None
    base_column: str = ""
    concurrency: int = Field(default=DEFAULT_CONCURRENCY, ge=1, le=MAX_CONCURRENCY)
    spending_cap: float | None = Field(default=None, gt=0)


class Series(Shape):
    """Where a run stands among the others on its dataset."""

    keeps_null = ("baseline",)

    dataset: Name
    dataset_version: Number | None = None
    name: Label = ""
    baseline: Name | None = DEFAULT_BASELINE  # or an experiment's id or name; null or "none" for no baseline


class Edit(Grading):
    """What can change after a run."""

    columns: list[ColumnSpec] = Field(default=[], max_length=MAX_COLUMNS)


class Spec(Series, Edit):
    type: Literal["llm", "tts", "stt", "image"] = "llm"
    columns: list[ColumnSpec] = Field(min_length=1, max_length=MAX_COLUMNS)
    repetitions: int = Field(default=1, ge=1, le=MAX_REPETITIONS)
    limit: Number | None = None
    early_stopping: bool = False
    agreement: AgreementSpec | None = None

    @pydantic.model_validator(mode="after")
    def _with_usual_scorers(self) -> Self:
        """Only a transcript has scorers that need no choice of a model."""
        if self.type == "stt" and not self.model_fields_set & {"scorers", "evaluator_ids", "judge"}:
            self.scorers = ERROR_RATES
        return self
