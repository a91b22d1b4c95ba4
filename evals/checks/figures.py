"""Checks of the figures that come with an answer."""

from pydantic import Field

from evals.checks.base import Grade, LocalCheck, MissingError, Values, quote
from evals.results import Subject


class FigureCheck(LocalCheck):
    @property
    def inputs(self) -> list[str]:
        return ["output"] if self.extract else []


class Latency(FigureCheck):
    kind = "latency"
    label = "Latency"
    summary = "The answer came within a time limit."

    max_ms: float = Field(title="Limit in milliseconds", gt=0)

    @property
    def title(self) -> str:
        return f"Latency ≤ {self.max_ms:,.10g} ms"

    def grade(self, values: Values, subject: Subject) -> Grade:
        if subject.latency_ms is None:
            raise MissingError("latency")
        return float(subject.latency_ms <= self.max_ms), f"Took {subject.latency_ms:,.0f} ms of {self.max_ms:,.10g}"


class Cost(FigureCheck):
    kind = "cost"
    label = "Cost"
    summary = "The answer cost no more than a limit."

    max_usd: float = Field(title="Limit in US dollars", ge=0)

    @property
    def title(self) -> str:
        return f"Cost ≤ {_dollars(self.max_usd)}"

    def grade(self, values: Values, subject: Subject) -> Grade:
        if subject.cost is None:
            raise MissingError("cost")
        within = round(subject.cost, 12) <= self.max_usd  # a sum of prices is a hair off in floats
        return float(within), f"Cost {_dollars(subject.cost)} of {_dollars(self.max_usd)}"


class Reported(FigureCheck):
    kind = "reported"
    label = "Reported score"
    summary = "A score that your own code sent with the output."

    score: str = Field(title="Name of the score", min_length=1, max_length=120)
    out_of: float = Field(1.0, title="Out of", description="The best score that it can have.", gt=0)
    code_hash: str | None = Field(
        None, title="Hash of its code", description="Runs that give different ones are not compared.", max_length=64
    )

    @property
    def title(self) -> str:
        return self.score

    @property
    def graded(self) -> bool:
        return True

    def grade(self, values: Values, subject: Subject) -> Grade:
        value = subject.scores.get(self.score)
        if value is None:
            raise MissingError(f"score {quote(self.score)}")
        if isinstance(value, str):
            raise ValueError(value)
        if not 0 <= value <= self.out_of:
            raise ValueError(f"{value:g} is not from 0 to {self.out_of:g}. Give this scorer its scale, as “out_of”.")
        return value / self.out_of, f"Reported as {value:g}"


def _dollars(amount: float) -> str:
    return "$" + f"{amount:.9f}".rstrip("0").rstrip(".")
