"""Whether a run may ship: the rules, applied to what the server found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Self

from evalsite_client.errors import EvalsiteError
from evalsite_client.shapes import Column, Experiment, ScorerCounts, Verdict
from evalsite_client.text import counted, percent

PINNED = "pinned"
MIN_COVERAGE = 0.8  # leaves room for the few cases that a change adds to its dataset
PIN_AGAIN = "If that is meant, pin a new baseline."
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
            Outcome.NO_BASELINE: "Gate failed: too little to go on",
        }[self]


class NoBaselineError(EvalsiteError):
    pass


@dataclass(frozen=True)
class Rules:
    min_pass_rate: float | None = None
    min_scores: Mapping[str, float] = field(default_factory=dict)
    max_scores: Mapping[str, float] = field(default_factory=dict)
    max_errors: int = 0
    min_coverage: float = MIN_COVERAGE

    def __post_init__(self) -> None:
        fractions = {"min_pass_rate": self.min_pass_rate or 0, "min_coverage": self.min_coverage}
        for key, bounds in {"min_scores": self.min_scores, "max_scores": self.max_scores}.items():
            if not isinstance(bounds, Mapping):
                raise ValueError(f"{key} must give a number for each scorer's name.")
            fractions |= {f"{key}.{name}": value for name, value in bounds.items()}
        for name, value in fractions.items():
            if not (isinstance(value, int | float) and 0 <= value <= 1):
                raise ValueError(f"{name} must be a number from 0 to 1, such as 0.9.")
        if not (isinstance(self.max_errors, int) and self.max_errors >= 0):
            raise ValueError("max_errors must be a whole number of cells.")

    def require_a_measure(self, baseline: object) -> None:
        if baseline == "none" and self.min_pass_rate is None and not (self.min_scores or self.max_scores):
            raise ValueError("With no baseline, the gate needs a threshold, or it would pass any answers.")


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
            if baseline:
                found += _against(baseline, run, verdicts[place], rules.min_coverage)
            elif not no_baseline:
                found += [_coverage(*_scored(run, column), "cells have a pass or a fail", rules.min_coverage)]
            found += [*_thresholds(run, column, rules), _errors(run, column, rules.max_errors)]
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
UNKNOWN = Outcome.NO_BASELINE, "It is not known for this run."  # no missed threshold, which would outrank the errors


def _against(baseline: Experiment, run: Experiment, verdict: Verdict, least: float) -> Iterator[Finding]:
    if verdict["refused"]:
        yield "Baseline", Outcome.NO_BASELINE, verdict["refused"]
        return
    # By the pass rate, not the grade: a run that is certainly worse but cheaper is graded a tradeoff.
    worse = verdict["certain"] and verdict["pass_rate"]["delta"] < 0
    yield "Regression", Outcome.REGRESSION if worse else Outcome.PASSED, verdict["sentence"]

    counts = verdict["counts"]
    compared = counts["regressed"] + counts["improved"] + counts["unchanged"]
    spared = verdict["unsampled"] if verdict["certain"] else 0  # early stopping had seen enough
    name, outcome, detail = _coverage(compared, sum(counts.values()) - spared, "rows could be compared", least)
    yield name, outcome, detail + (f" {PIN_AGAIN}" if outcome else "")

    shared = {scorer["name"] for scorer in verdict["scorers"]}
    ran = {scorer["fingerprint"] for scorer in run["scorers"] if scorer["name"] in shared}
    if lost := [one["name"] for one in baseline["scorers"] if one["required"] and one["fingerprint"] not in ran]:
        detail = f"The baseline requires what this run changed or left out: {', '.join(lost)}. {PIN_AGAIN}"
        yield "Scorers", Outcome.NO_BASELINE, detail


def _scored(run: Experiment, column: Column, scorer: ScorerCounts | None = None) -> tuple[int, int]:
    """The cells with a pass or a fail, and the cells that were asked for."""
    counts = scorer or column
    return counts["passed"] + counts["failed"], column["total"] - (column["missing"] if run["stopped_early"] else 0)


def _coverage(covered: int, total: int, what: str, least: float) -> Finding:
    enough = covered >= least * total - ROUNDING
    detail = f"{covered:,} of {total:,} {what}; it needs {percent(least)}."
    return "Coverage", Outcome.PASSED if enough else Outcome.NO_BASELINE, detail


def _thresholds(run: Experiment, column: Column, rules: Rules) -> Iterator[Finding]:
    if rules.min_pass_rate is not None:
        rate, scored = column["pass_rate"], column["passed"] + column["failed"]
        detail = f"{percent(rate)} ({column['passed']:,} of {scored:,}); it needs {percent(rules.min_pass_rate)}."
        yield ("Pass rate", *UNKNOWN) if rate is None else ("Pass rate", _reaches(rate, rules.min_pass_rate), detail)
    scorers = {scorer["name"]: scorer for scorer in column["scorers"]}
    for capped, bounds in ((False, rules.min_scores), (True, rules.max_scores)):
        for name, bound in bounds.items():
            scorer = scorers.get(name)
            if scorer is None:
                yield name, Outcome.THRESHOLD, f"The run has no such scorer. It has: {', '.join(scorers)}."
            elif scorer["lower_is_better"] != capped:  # it would pass the runs that got worse
                way, key = ("Higher", "min_scores") if capped else ("Lower", "max_scores")
                yield name, Outcome.THRESHOLD, f"{way} is better for this scorer, so it belongs in {key}."
            else:
                yield _score(scorer, bound, _coverage(*_scored(run, column, scorer), "cells", rules.min_coverage))


def _score(scorer: ScorerCounts, bound: float, coverage: Finding) -> Finding:
    """An error rate is that of the corpus, as at the head of the run's grid."""
    name, value = f"Mean of {scorer['name']}", scorer["mean_score"]
    if scorer["rate_name"]:
        name, value = scorer["name"], scorer["error_rate"]
    if value is None:
        return name, *UNKNOWN
    if coverage[1]:
        return name, coverage[1], f"It scored only {coverage[2]}"
    if scorer["lower_is_better"]:
        return name, _reaches(-value, -bound), f"{value:.3f}; it may be {bound:g} at most."
    return name, _reaches(value, bound), f"{value:.3f}; it needs {bound:g}."


def _reaches(value: float, least: float) -> Outcome:
    return Outcome.PASSED if value >= least - ROUNDING else Outcome.THRESHOLD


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
