"""What a review says of its evidence, in lines like the checks of a pull request."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from experiments.comparison.reading import Reading, rows
from experiments.comparison.summary import Summary
from experiments.tally import Tally


class Finding(NamedTuple):
    """`failed` needs an override reason. `flagged` is for the approver to weigh."""

    state: Literal["passed", "flagged", "failed"]
    name: str
    text: str


NO_EVIDENCE = Finding("failed", "no_evidence", "No experiment is attached.")


def of_comparison(summary: Summary, production: str) -> Iterator[Finding]:
    difference = summary.difference
    if summary.refused or difference is None:
        yield Finding("flagged", "not_compared", f"Not compared with {production} in production. {summary.refused}")
    elif difference.delta < 0:
        state: Literal["flagged", "failed"] = "failed" if difference.certain else "flagged"
        yield Finding(state, "regression", f"Behind {production} in production. {Reading(summary).sentence}")
    elif not difference.certain and 2 * difference.scenarios < (total := sum(summary.counts.values())):
        text = f"Only {difference.scenarios:,} of {rows(total)} could be compared with {production} in production."
        yield Finding("flagged", "not_compared", text)
    else:
        yield Finding("passed", "regression", f"The pass rate is no lower than that of {production} in production.")


def of_completeness(tally: Tally, gaps: int, summary: Summary | None) -> Iterator[Finding]:
    """With no comparison to say whether the gaps could matter, any gap does."""
    said = f"{gaps:,} of {tally.total:,} cells errored or have no answer"
    if summary and not summary.refused and summary.incomplete:
        text = f"Incomplete: {rows(summary.missing)} with an error or no answer could change the grade."
        yield Finding("failed", "incomplete", text)
    elif gaps and summary and not summary.refused:
        yield Finding("flagged", "incomplete", f"{said}. They could not change the grade.")
    elif gaps:
        yield Finding("failed", "incomplete", f"Incomplete: {said}.")
    else:
        yield Finding("passed", "incomplete", f"Completed, with {tally.scored:,} of {tally.total:,} cells scored.")


def of_setup(name: str, meant: tuple[str, dict[str, Any]], ran: tuple[str, dict[str, Any]]) -> Iterator[Finding]:
    """Where a run departs from the model and parameters that a version is meant for."""
    (meant_model, meant_params), (model, params) = meant, ran
    if meant_model and model != meant_model:
        text = f"{name} is meant for {meant_model}, but ran on {model or 'a model that the run does not name'}."
        yield Finding("flagged", "other_model", text)
    if others := [key for key in meant_params | params if meant_params.get(key) != params.get(key)]:
        yield Finding("flagged", "other_params", f"{name} ran with other parameters than its own: {', '.join(others)}.")


def rule(name: str, met: bool, wanted: str, got: str) -> Finding:
    return Finding("passed" if met else "failed", name, f"The policy asks for {wanted}, and this {got}.")


def failures(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.state == "failed"]
