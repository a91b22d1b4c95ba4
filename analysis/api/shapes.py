from dataclasses import asdict
from typing import Any

from analysis.charts import route_name
from analysis.models import Exam
from analysis.pairing import Pairing
from analysis.report import Report
from analysis.standing import Correction, Evidence
from analysis.timeline import Totals
from evals.models import EvalVersion


def of_report(report: Report) -> dict[str, Any]:
    timeline = report.timeline
    versions = [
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
    sides = {"baseline": report.baseline and report.baseline.number, "candidate": report.version.number}
    return {"versions": versions, "comparison": sides | _of_pairing(report.pairing) if report.pairing else None}


def _of_totals(totals: Totals, version: EvalVersion) -> dict[str, Any]:
    low, high = totals.interval or (None, None)
    routes = [{"route": route_name(version, route), "results": count} for route, count in totals.routes.most_common()]
    figures = {name: getattr(totals, name) for name in ("results", "verdicts", "pass_rate", "mean_score", "unpriced")}
    return figures | {"low": low, "high": high, "cost": totals.known_cost, "routes": routes}


def _of_pairing(pairing: Pairing) -> dict[str, Any]:
    difference, counts = pairing.difference, ("targets", "pass_to_fail", "fail_to_pass", "not_comparable", "partial")
    figures = [*pairing.rates, difference.delta, difference.se, *difference.interval, difference.p]
    rate = dict(zip(("baseline", "candidate", "delta", "se", "low", "high", "p"), figures, strict=True))
    return {name: getattr(pairing, name) for name in counts} | {"pass_rate": rate, "certain": difference.certain}


def of_evidence(evidence: Evidence) -> dict[str, Any]:
    confusion = evidence.confusion
    return {
        "source": evidence.key,
        "title": evidence.title,
        "biased": bool(evidence.bias),
        **{name: getattr(confusion, name) for name in ("cases", "agreed", "agreement", "kappa")},
        **dict(zip(("low", "high"), confusion.interval, strict=True)),
        "confusion": asdict(confusion),
        "exam": evidence.exam and of_exam(evidence.exam),
    }


def of_exam(exam: Exam) -> dict[str, Any]:
    job = exam.job
    return {"id": exam.pk, "status": job.status, "done": job.done, "total": job.total, "error": job.error or None}


def of_correction(correction: Correction) -> dict[str, Any]:
    sample = correction.sample
    return {
        "since": sample.since,
        "until": sample.created_at,
        "results": correction.results,
        "size": len(sample.targets),
        "graded": correction.graded,
        "pass_rate": correction.as_judged,
        "corrected": correction.estimate and correction.estimate._asdict(),
    }
