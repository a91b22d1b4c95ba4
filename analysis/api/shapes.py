from datetime import datetime

from typing_extensions import TypedDict

from analysis.agreement import Confusion
from analysis.charts import route_name
from analysis.models import Exam
from analysis.pairing import Pairing
from analysis.report import Report
from analysis.standing import Correction, Evidence
from analysis.timeline import Totals
from evals.models import EvalVersion
from evalsite.api.shapes import filled
from jobs.models import Status


class RouteJson(TypedDict):
    route: str
    results: int


class TotalsJson(TypedDict):
    results: int
    verdicts: dict[str, int]
    pass_rate: float | None
    low: float | None
    high: float | None
    mean_score: float | None
    cost: float | None
    unpriced: int
    routes: list[RouteJson]


class BucketJson(TotalsJson):
    start: datetime
    end: datetime


class VersionTotalsJson(TotalsJson):
    version: int
    buckets: list[BucketJson]


class PairedRateJson(TypedDict):
    baseline: float
    candidate: float
    delta: float
    se: float | None
    low: float
    high: float
    p: float


class PairingJson(TypedDict):
    baseline: int | None
    candidate: int
    targets: int
    pass_to_fail: int
    fail_to_pass: int
    not_comparable: int
    partial: bool
    pass_rate: PairedRateJson
    certain: bool


class AnalysisJson(TypedDict):
    versions: list[VersionTotalsJson]
    comparison: PairingJson | None


class ExamJson(TypedDict):
    id: int
    status: Status
    done: int
    total: int
    error: str | None


class EvidenceJson(TypedDict):
    source: str
    title: str
    biased: bool
    cases: int
    agreed: int
    agreement: float | None
    kappa: float | None
    low: float
    high: float
    confusion: Confusion
    exam: ExamJson | None


class CorrectedRateJson(TypedDict):
    rate: float
    low: float
    high: float


class CorrectionJson(TypedDict):
    since: datetime
    until: datetime
    results: int
    size: int
    graded: int
    pass_rate: float
    corrected: CorrectedRateJson | None


class JudgedCaseJson(TypedDict):
    address: str
    input: str
    output: str
    should_pass: bool
    reason: str
    note: str


def of_report(report: Report) -> AnalysisJson:
    timeline = report.timeline
    versions: list[VersionTotalsJson] = [
        {
            "version": version.number,
            **_of_totals(timeline.whole(version.pk), version),
            "buckets": [
                {"start": start, "end": end, **_of_totals(totals, version)}
                for (start, end), totals in zip(timeline.buckets, timeline.series[version.pk], strict=True)
            ],
        }
        for version in report.versions
    ]
    return {"versions": versions, "comparison": _of_pairing(report.pairing, report) if report.pairing else None}


def _of_totals(totals: Totals, version: EvalVersion) -> TotalsJson:
    low, high = totals.interval or (None, None)
    routes = [{"route": route_name(version, route), "results": count} for route, count in totals.routes.most_common()]
    return filled(TotalsJson, totals, low=low, high=high, cost=totals.known_cost, routes=routes)


def _of_pairing(pairing: Pairing, report: Report) -> PairingJson:
    difference = pairing.difference
    (before, after), (low, high) = pairing.rates, difference.interval
    rate = filled(PairedRateJson, difference, baseline=before, candidate=after, low=low, high=high)
    sides = {"baseline": report.baseline and report.baseline.number, "candidate": report.version.number}
    return filled(PairingJson, pairing, **sides, pass_rate=rate, certain=difference.certain)


def of_evidence(evidence: Evidence) -> EvidenceJson:
    confusion = evidence.confusion
    low, high = confusion.interval
    return filled(
        EvidenceJson,
        confusion,
        source=evidence.key,
        title=evidence.title,
        biased=bool(evidence.bias),
        low=low,
        high=high,
        confusion=confusion,
        exam=evidence.exam and of_exam(evidence.exam),
    )


def of_exam(exam: Exam) -> ExamJson:
    return filled(ExamJson, exam.job, id=exam.pk, error=exam.job.error or None)


def of_correction(correction: Correction) -> CorrectionJson:
    sample = correction.sample
    return {
        "since": sample.since,
        "until": sample.created_at,
        "results": correction.results,
        "size": len(sample.targets),
        "graded": correction.graded,
        "pass_rate": correction.as_judged,
        "corrected": filled(CorrectedRateJson, correction.estimate) if correction.estimate else None,
    }
