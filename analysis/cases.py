"""Cases as people read them."""

from collections.abc import Sequence
from typing import NamedTuple

from django.urls import reverse

from analysis.models import Mark
from analysis.rehearsal import KnownCase
from analysis.standing import Evidence
from evals.models import Eval
from evals.results import Verdict
from history.fields import as_text
from monitoring.listing import entries
from monitoring.models import Result

LENGTH = 300


class Shown(NamedTuple):
    address: str
    input: str
    output: str
    should_pass: bool
    reason: str  # the eval's
    note: str = ""  # the person's


def disagreements(saved: Eval, evidence: Evidence, part: slice) -> list[Shown]:
    if exam := evidence.exam:
        wrong = exam.marks.filter(should_pass=True, verdict=Verdict.FAILED)
        wrong |= exam.marks.filter(should_pass=False, verdict=Verdict.PASSED)
        return _of_marks(saved, list(wrong.select_related("row", "exam__snapshot").order_by("row__rank")[part]))
    cases = [case for case in evidence.cases if case.passed not in (None, case.should_pass)][part]
    return _of_results(saved, {case.result: case.should_pass for case in cases})


def of_known(saved: Eval, known: Sequence[KnownCase]) -> list[Shown]:
    results = {case.before: case.should_pass for case in known if isinstance(case.before, int)}
    return _of_results(saved, results) + _of_marks(
        saved, [case.before for case in known if isinstance(case.before, Mark)]
    )


def _of_results(saved: Eval, should_pass: dict[int, bool]) -> list[Shown]:
    return [
        Shown(
            entry.result.get_absolute_url(),
            entry.target.input_preview,
            entry.target.output_preview or str(entry.target),
            should_pass[entry.result.pk],
            entry.result.reason,
            entry.label.note if entry.label else "",
        )
        for entry in entries(saved, list(Result.objects.filter(pk__in=should_pass).order_by("-at", "-pk")))
    ]


def _of_marks(saved: Eval, marks: Sequence[Mark]) -> list[Shown]:
    shown = []
    for mark in marks:
        subject = mark.exam.subject_of(mark.row)
        given = subject.input
        given = " · ".join(map(as_text, given.values())) if isinstance(given, dict) else as_text(given or "")
        address = reverse("datasets:row", args=[saved.project.slug, mark.row.dataset_id, mark.row.scenario])
        shown.append(Shown(address, given[:LENGTH], subject.output[:LENGTH], mark.should_pass, mark.reason))
    return shown
