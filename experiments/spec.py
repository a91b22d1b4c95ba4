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
    provider: Label = Field(default="", description="Its name or id.")
    model: Label = Field(default="", description="By default, the one that the prompt version is meant for.")
    prompt: Label = Field(default="", description="A saved prompt's name or id.")
    agent: Label = Field(default="", description="An agent to ask, in place of a model.")
    service: Label = Field(default="", description="A service to ask, in place of a model.")
    version: Number | None = Field(default=None, description="Of the prompt or the agent. By default, the latest.")
    params: dict[str, Any] = Field(default={}, description="Sent to the model, over the prompt's own.")
    inputs: list[str] = Field(default=[], description="The dataset's columns to send, with no prompt.")
    instructions: str = Field(default="", max_length=MAX_INSTRUCTIONS, description="For TTS, STT or Image.")
    audio: str = Field(default="", description="The dataset's column that an STT column transcribes.")
    image: str = Field(default="", description="The dataset's column that an Image column starts from.")


class JudgeSpec(Shape):
    provider: Name = Field(description="Its name or id.")
    model: Name
    rubric: str | None = Field(default=None, description="By default, whether the answer agrees with Expected.")

    @pydantic.model_validator(mode="before")
    @classmethod
    def _by_credential(cls, data: Any) -> Any:
        """A provider here holds its own credential, so `credential_id` is another way to name one."""
        if isinstance(data, dict) and data.get("credential_id"):
            data = dict(data)
            data["provider"] = data.pop("credential_id")
        return data


class AgreementSpec(Shape):
    match: Literal["text", "judge"] = Field(default="text", description="What says that two answers agree.")
    quorum: Literal["majority", "all"] = Field(default="majority", description="How many columns must agree.")
    overwrite: bool = Field(default=False, description="Also label rows that have Expected.")
    provider: Label = Field(default="", description="The judge's. By default, the first column's.")
    model: Label = ""


class Grading(Shape):
    """How answers are scored."""

    scorers: list[Scorer] = Field(default=[], max_length=MAX_SCORERS, description="Checks and saved evals.")
    evaluator_ids: list[Name] = Field(default=[], max_length=MAX_SCORERS, description="Saved evals, by name or id.")
    judge: JudgeSpec | None = Field(default=None, description="A model that grades each answer.")
    base_column: str = Field(default="", description="A column of the dataset that stands in for Expected.")
    concurrency: int = Field(default=DEFAULT_CONCURRENCY, ge=1, le=MAX_CONCURRENCY, description="Cells at once.")
    spending_cap: float | None = Field(default=None, gt=0, description="The run stops at this many US dollars.")


class Series(Shape):
    """Where a run stands among the others on its dataset."""

    keeps_null = ("baseline",)

    dataset: Name = Field(description="Its name or id.")
    dataset_version: Number | None = Field(default=None, description="By default, the latest.")
    name: Label = Field(default="", description="Unique in the dataset. By default, one is made.")
    baseline: Name | None = Field(
        default=DEFAULT_BASELINE,
        description="A run's name or id, or null for none. By default, the pinned run, or else the last.",
    )


class Edit(Grading):
    """What can change after a run."""

    columns: list[ColumnSpec] = Field(default=[], max_length=MAX_COLUMNS, description="What is tested.")


class Spec(Series, Edit):
    type: Literal["llm", "tts", "stt", "image"] = Field(default="llm", description="What the columns do.")
    columns: list[ColumnSpec] = Field(min_length=1, max_length=MAX_COLUMNS, description="What is tested.")
    repetitions: int = Field(default=1, ge=1, le=MAX_REPETITIONS, description="Times that each row is asked.")
    limit: Number | None = Field(default=None, description="Only the first so many rows.")
    early_stopping: bool = Field(default=False, description="Stop once the difference is certain.")
    agreement: AgreementSpec | None = Field(
        default=None, description="Makes the answer that columns agree on Expected."
    )

    @pydantic.model_validator(mode="after")
    def _with_usual_scorers(self) -> Self:
        """Only a transcript has scorers that need no choice of a model."""
        if self.type == "stt" and not self.model_fields_set & {"scorers", "evaluator_ids", "judge"}:
            self.scorers = ERROR_RATES
        return self
