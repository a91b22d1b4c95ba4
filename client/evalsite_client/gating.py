"""Whether a run may ship: the rules, applied to what the server found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

from evalsite_client.errors import EvalsiteError
from evalsite_client.shapes import Column, Experiment, Verdict
from evalsite_client.text import counted, percent

PINNED = "pinned"
ROUNDING = 1e-9  # a mean of scores is a hair off in floats


class Outcome(IntEnum):
    """The exit codes. Of several failures, the lowest is given."""

    PASSED = 0
    REGRESSION = 3
    THRESHOLD = 4
    ERRORS = 5
    NO_BASELINE = 6

    @property
    def headline(self) -> str:
        return {
            Outcome.PASSED: "Gate passed",
            Outcome.REGRESSION: "Gate failed: a certain regression",
            Outcome.THRESHOLD: "Gate failed: a missed threshold",
            Outcome.ERRORS: "Gate failed: errored cells",
            Outcome.NO_BASELINE: "Gate failed: nothing to compare with",
        }[self]


class NoBaselineError(EvalsiteError):
    pass


@dataclass(frozen=True)
class Rules:
    min_pass_rate: float | None
    min_scores: Mapping[str, float]
    max_errors: int

    def __post_init__(self) -> None:
        if not isinstance(self.min_scores, Mapping):
            raise ValueError("min_scores must give a number for each scorer's name.")
        least = {f"min_scores.{name}": value for name, value in self.min_scores.items()}
        for name, value in (least | {"min_pass_rate": self.min_pass_rate or 0}).items():
            if not (isinstance(value, int | float) and 0 <= value <= 1):
                raise ValueError(f"{name} must be a number from 0 to 1, such as 0.9.")
        if not (isinstance(self.max_errors, int) and self.max_errors >= 0):
            raise ValueError("max_errors must be a whole number of cells.")


@dataclass(frozen=True)
class Check:
    column: str
    name: str
    outcome: Outcome
    detail: str

    @property
    def passed(self) -> bool:
        return self.outcome == Outcome.PASSED


@dataclass(frozen=True, repr=False)
class Gate:
    """True if it passed, so that `assert gate, gate` is a test."""

    experiment: Experiment
    baseline: Experiment | None
    verdicts: Sequence[Verdict]
    checks: Sequence[Check]

    @classmethod
    def judge(
        cls,
        run: Experiment,
        rules: Rules,
        baseline: Experiment | None = None,
        verdicts: Sequence[Verdict] = (),
        no_baseline: str = "",
    ) -> Self:
        checks = []
        for place, column in enumerate(run["columns"]):
            found = [("Baseline", Outcome.NO_BASELINE, no_baseline)] if no_baseline else []
            found += [_regression(verdicts[place])] if verdicts else []
            found += [*_thresholds(column, rules), _errors(run, column, rules.max_errors)]
            checks += [Check(column["label"], *one) for one in found]
        return cls(run, baseline, verdicts, checks)

    @property
    def outcome(self) -> Outcome:
        return min((check.outcome for check in self.checks if not check.passed), default=Outcome.PASSED)

    def __bool__(self) -> bool:
        return self.outcome == Outcome.PASSED

    def __repr__(self) -> str:
        failures = [f"{check.name} of {check.column}: {check.detail}" for check in self.checks if not check.passed]
        return " ".join([f"{self.outcome.headline}.", *failures, self.experiment["url"]])


Finding = tuple[str, Outcome, str]


def _regression(verdict: Verdict) -> Finding:
    if verdict["refused"]:
        return "Baseline", Outcome.NO_BASELINE, verdict["refused"]
    # By the pass rate, not the grade: a run that is certainly worse but cheaper is graded a tradeoff.
    worse = verdict["certain"] and verdict["pass_rate"]["delta"] < 0
    counts, detail = verdict["counts"], verdict["sentence"]
    compared = counts["regressed"] + counts["improved"] + counts["unchanged"]
    if left_out := counts["not_comparable"] + counts["new"]:
        detail += f" Only {compared:,} of {compared + left_out:,} rows could be compared."
    return "Regression", Outcome.REGRESSION if worse else Outcome.PASSED, detail


def _thresholds(column: Column, rules: Rules) -> Iterator[Finding]:
    if rules.min_pass_rate is not None:
        rate, scored = column["pass_rate"], column["passed"] + column["failed"]
        detail = f"{percent(rate)} ({column['passed']:,} of {scored:,}); it needs {percent(rules.min_pass_rate)}."
        yield "Pass rate", _reaches(rate, rules.min_pass_rate), detail
    means = {scorer["name"]: scorer["mean_score"] for scorer in column["scorers"]}
    inverse = {scorer["name"] for scorer in column["scorers"] if scorer["lower_is_better"]}
    for name, least in rules.min_scores.items():
        if name in inverse:  # it would pass the runs that got worse
            detail = "Lower is better for this scorer. Give it a threshold, and use min_pass_rate."
        elif name not in means:
            detail = f"The run has no such scorer. It has: {', '.join(means)}."
        else:
            detail = f"{'No score' if means[name] is None else f'{means[name]:.3f}'}; it needs {least:g}."
        yield f"Mean of {name}", _reaches(None if name in inverse else means.get(name), least), detail


def _reaches(value: float | None, least: float) -> Outcome:
    return Outcome.PASSED if value is not None and value >= least - ROUNDING else Outcome.THRESHOLD


def _errors(run: Experiment, column: Column, allowed: int) -> Finding:
    if run["status"] != "completed":
        return "Errors", Outcome.ERRORS, f"The run {run['status']}. {run['error'] or run['stop_reason'] or ''}".strip()
    required = [own for own, scorer in zip(column["scorers"], run["scorers"], strict=True) if scorer["required"]]
    counts = {
        "errored": column["errored"],
        "left unscored by a scorer's error": min(column["unscored"], sum(own["errored"] for own in required)),
        "missing": 0 if run["stopped_early"] else column["missing"],
    }
    said = ", ".join(f"{counted(count, 'cell')} {what}" for what, count in counts.items() if count)
    if not said and column["pass_rate"] is None:
        return "Errors", Outcome.ERRORS, "No cell passed or failed, so the run shows nothing."
    outcome = Outcome.ERRORS if sum(counts.values()) > allowed else Outcome.PASSED
    return "Errors", outcome, f"{said}; {allowed:,} allowed." if said else "No cell errored."
