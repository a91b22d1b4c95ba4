"""What the page that requests a review and the page of a saved one both show."""

from typing import Any

from evalsite.pages.access import MemberRequest
from evalsite.pages.paging import Window
from experiments.comparison.rows import matches, paired_rows
from experiments.comparison.sides import Side
from experiments.comparison.summary import Outcome
from experiments.naming import short_labels
from experiments.tally import Tally
from experiments.views.compare_display import Shown
from promotions.findings import failures
from promotions.models import Review
from prompts import wording
from prompts.models import Draft

ROWS_SHOWN = 5
GRAVEST_FIRST = ["failed", "flagged", "passed"]


def review_context(request: MemberRequest, review: Review) -> dict[str, Any]:
    candidate, baseline, comparison = review.candidate, review.baseline, review.comparison
    context: dict[str, Any] = {
        "review": review,
        "version": review.version,
        "prompt": review.version.prompt,
        "changes": wording.changes(review.replaces or Draft(messages=[]), review.version),
        "findings": sorted(review.findings, key=lambda finding: GRAVEST_FIRST.index(finding.state)),
        "failed": failures(review.findings),
        "flagged": sum(finding.state == "flagged" for finding in review.findings),
        "candidate": candidate,
        "tally": candidate and candidate.revision.tally(candidate.column),
    }
    if candidate and baseline and comparison:
        regressed = comparison.lines[matches(comparison.lines, Outcome.REGRESSED)]
        window = Window.of(len(regressed), request.GET, size=ROWS_SHOWN)
        (shown,) = Shown.together((comparison, baseline, candidate))
        context["heads"] = [f"v{review.replaces and review.replaces.number} in production", f"v{review.version.number}"]
        context |= {"shown": shown, "window": window, "rows": paired_rows(baseline, candidate, regressed[window.slice])}
    elif candidate:
        context["rivals"] = _rivals(candidate)
    return context


def _rivals(candidate: Side) -> list[tuple[str, Tally]]:
    """The run's other columns. With nothing in production, they are what the version was chosen over."""
    revision = candidate.revision
    named = zip(short_labels(revision.columns), revision.columns, strict=True)
    return [(label, revision.tally(column)) for label, column in named if column != candidate.column]
