"""A whole run against a chosen baseline, with enough of each regressed row for a report."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.urls import reverse
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import name_or_id, not_found
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Listing, Query, filled
from experiments.columns import answerer_of
from experiments.comparison.rows import Answers
from experiments.comparison.shapes import ComparisonJson
from experiments.comparison.sides import Side
from experiments.comparison.stored import compare_together
from experiments.comparison.summary import Outcome
from experiments.comparison.verdict import against_baseline_run, verdicts_of
from experiments.grading import CellStatus
from experiments.lookup import find_revision
from experiments.models import Cell, Comparison
from experiments.spec import Name
from history.fields import as_text
from history.validating import Shape
from traces.spans import trace_id

SAMPLES = 10
CLIP = 4000


class Against(Shape):
    baseline: Name


class RegressionJson(TypedDict):
    row: int
    position: int
    input: str
    expected: str
    baseline: str
    candidate: str
    reason: str
    trace_url: str | None


class VerdictJson(ComparisonJson):
    """`grounds` says what the grade rests on. `new_failures` counts the new rows that failed or errored."""

    grounds: str
    new_failures: int
    regressions: list[RegressionJson]


class Verdicts(Endpoint):
    def get(self, request: Request, pk: UUID, query: Query[Against]) -> Listing[VerdictJson]:
        """Compare two experiments.

        A comparison for each column, corrected for there being several, as a stored verdict is.
        """
        reference = query.read().baseline
        revision = find_revision(self.actor.project, pk)
        chosen = revision.experiment.dataset.experiments.whole().filter(name_or_id(reference)).first()
        if chosen is None:
            cause = f"{revision.experiment.dataset} has no experiment “{reference}”."
            raise ValidationError({"baseline": not_found(cause)})
        baseline = chosen.revisions.select_related("job").as_baseline() or chosen.current
        pairs, comparisons = against_baseline_run(revision, baseline), verdicts_of(revision)
        if not comparisons or comparisons[0].baseline_revision_id != baseline.pk:
            comparisons = compare_together(pairs)
        results = [_verdict(comparison, *pair) for comparison, pair in zip(comparisons, pairs, strict=True)]
        return {"results": results, "next": None}


def _verdict(comparison: Comparison, baseline: Side, candidate: Side) -> VerdictJson:
    new = comparison.lines[comparison.lines["outcome"] == Outcome.NEW.code]
    return {
        **comparison.as_json(),
        "grounds": comparison.reading.grounds if comparison.summary.grade else "",
        "new_failures": int(new["any_fail"].sum()),
        "regressions": _regressions(comparison, baseline, candidate),
    }


def _regressions(comparison: Comparison, baseline: Side, candidate: Side) -> list[RegressionJson]:
    lines = comparison.lines[comparison.lines["outcome"] == Outcome.REGRESSED.code][:SAMPLES]
    before = _cells(baseline, lines["baseline"].tolist(), CellStatus.PASSED)
    after = _cells(candidate, lines["candidate"].tolist(), CellStatus.FAILED)
    return [_sample(before[scenario], after[scenario], candidate) for scenario in lines["scenario"].tolist()]


def _cells(side: Side, positions: list[int], telling: CellStatus) -> dict[int, Cell]:
    """One cell for each scenario: of several repetitions, one with the telling status if there is one."""
    cells = side.cells.filter(position__in=positions).select_related("row")
    return {cell.scenario: cell for cell in sorted(cells, key=lambda cell: cell.status == telling)}


def _sample(before: Cell, after: Cell, candidate: Side) -> RegressionJson:
    revision = candidate.revision
    given = answerer_of(candidate.column, revision.experiment.snapshot).given(after.row.values)
    texts = {
        "input": " · ".join(map(as_text, given.values())),
        "expected": revision.expected(after.row.values, after.row.expected),
        "baseline": before.output or before.tool_calls,
        "candidate": after.output or after.tool_calls,
        "reason": Answers(candidate, after.position, [after], lost=True).reason,
    }
    clipped = {name: "" if text is None else as_text(text)[:CLIP] for name, text in texts.items()}
    experiment, trace = revision.experiment, trace_id(after.extras.get("agent_run_id"))
    url = trace and reverse("traces:run", args=[experiment.project.slug, trace], query={"experiment": experiment.pk})
    return filled(RegressionJson, after, row=after.scenario, trace_url=url or None, **clipped)
