"""A comparison as the API gives it."""

from typing_extensions import TypedDict

from evals.statistics import Difference
from experiments.comparison.summary import Grade, Measure, Outcome


class MeasureJson(TypedDict):
    """Over the rows that have it on both sides."""

    baseline: float | None
    candidate: float | None
    scenarios: int
    delta: float | None


class PassRateJson(MeasureJson):
    """`low` and `high` bound `delta`. `p` is corrected for there being several comparisons, and `p_alone` is not."""

    se: float | None
    low: float | None
    high: float | None
    p: float | None
    p_alone: float | None
    anytime_valid: bool | None
    rows_to_settle: int | None


class ComparedScorerJson(TypedDict):
    name: str
    pass_rate: MeasureJson
    score: MeasureJson


class ComparisonJson(TypedDict):
    """`baseline` and `candidate` are columns' ids. `changed` names what differs between their set-ups."""

    baseline: str | None
    candidate: str
    grade: Grade | None
    refused: str | None
    incomplete: bool
    changed: list[str]
    counts: dict[Outcome, int]
    pass_rate: PassRateJson
    certain: bool
    sentence: str
    better: str | None
    score: MeasureJson
    cost: MeasureJson
    latency_ms: MeasureJson
    scorers: list[ComparedScorerJson]
    unshared_scorers: list[str]
    missing: int
    edited: int
    expected_edited: int
    unsampled: int
    flaky: int


def measure_json(measure: Measure) -> MeasureJson:
    return {
        "baseline": measure.baseline,
        "candidate": measure.candidate,
        "scenarios": measure.scenarios,
        "delta": measure.delta,
    }


def pass_rate_json(measure: Measure, difference: Difference | None) -> PassRateJson:
    low, high = difference.interval if difference else (None, None)
    return {
        **measure_json(measure),
        "delta": difference.delta if difference else None,
        "se": difference.se if difference else None,
        "low": low,
        "high": high,
        "p": difference.p if difference else None,
        "p_alone": difference.p_alone if difference else None,
        "anytime_valid": difference.anytime_valid if difference else None,
        "rows_to_settle": difference.rows_to_settle if difference else None,
    }
