from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import not_found
from analysis import cases
from analysis.actions.exams import start_exam, stop_exam
from analysis.actions.sampling import MAX_DAYS, MAX_SIZE, draw_sample
from analysis.agreement import LEAST_GRADED
from analysis.api import shapes
from analysis.judges import judges_of
from analysis.models import Exam
from analysis.periods import PERIODS, USUAL
from analysis.rehearsal import rehearse
from analysis.report import Report
from analysis.standing import correction_of, standings
from datasets.models import Dataset
from evals.graph import Drawing
from evals.models import Eval
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Listing, Page, Query, Structured, filled
from experiments.lookup import find_revision


class VersionIn(serializers.Serializer[Any]):
    version = serializers.IntegerField(min_value=1, default=None)


class TrustJson(TypedDict):
    version: int
    evidence: list[shapes.EvidenceJson]
    sample: shapes.CorrectionJson | None


class SampleJson(TypedDict):
    version: int
    size: int


class RehearsalJson(TypedDict):
    cases: int
    still_right: int
    still_wrong: int
    need_judge: int
    no_verdict: int
    cost: float | None
    fixes: list[shapes.JudgedCaseJson]
    breaks: list[shapes.JudgedCaseJson]


class JudgeJson(TypedDict):
    scorer: str
    eval: str | None
    version: int | None
    standing: shapes.EvidenceJson | None


class AnalysisIn(VersionIn):
    baseline = serializers.IntegerField(min_value=1, default=None)
    period = serializers.ChoiceField(list(PERIODS), default=USUAL)
    zone = serializers.CharField(default="UTC")

    def validate_zone(self, name: str) -> ZoneInfo:
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise serializers.ValidationError("Name a time zone, such as Europe/Oslo.") from None


class DisagreementsIn(VersionIn):
    source = serializers.CharField()  # type: ignore[assignment]
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)
    offset = serializers.IntegerField(min_value=0, max_value=10**9, default=0)


class SampleIn(VersionIn):
    size = serializers.IntegerField(min_value=LEAST_GRADED, max_value=MAX_SIZE, default=100)
    days = serializers.IntegerField(min_value=1, max_value=MAX_DAYS, default=7)


class ExamIn(VersionIn):
    dataset = serializers.CharField()
    output = serializers.CharField(default="output")
    label = serializers.CharField(default="")  # type: ignore[assignment]
    passing = serializers.CharField(default="")


class KnownCasesIn(serializers.Serializer[Any]):
    graph = Structured(Drawing)
    ask_judge = serializers.BooleanField(default=False)


class OfEval(Endpoint):
    def saved(self, name: str) -> Eval:
        return Eval.find(self.actor.project, name)


class Analysis(OfEval):
    def get(self, request: Request, name: str, query: Query[AnalysisIn]) -> shapes.AnalysisJson:
        """Analyse live results."""
        saved, asked = self.saved(name), query.read()
        version, baseline = (saved.version(asked[side]) if asked[side] else None for side in ("version", "baseline"))
        with timezone.override(asked["zone"]):
            return shapes.of_report(Report.of(saved, PERIODS[asked["period"]], version, baseline))


class Trust(OfEval):
    def get(self, request: Request, name: str, query: Query[VersionIn]) -> TrustJson:
        """Get a judge's standing."""
        saved = self.saved(name)
        [standing] = standings(saved.pk, [saved.version(query.read()["version"])])
        evidence, correction = list(map(shapes.of_evidence, standing.evidence)), correction_of(standing)
        sample = shapes.of_correction(correction) if correction else None
        return {"version": standing.version.number, "evidence": evidence, "sample": sample}


class Disagreements(OfEval):
    def get(self, request: Request, name: str, query: Query[DisagreementsIn]) -> Page[shapes.JudgedCaseJson]:
        """List disagreements."""
        saved, asked = self.saved(name), query.read()
        [standing] = standings(saved.pk, [saved.version(asked["version"])])
        evidence = next((one for one in standing.evidence if one.key == asked["source"]), None)
        if evidence is None:
            raise ValidationError({"source": not_found(f"{standing.version} has no cases from that source.")})
        end = asked["offset"] + asked["limit"]
        shown = cases.disagreements(saved, evidence, slice(asked["offset"], end))
        more = end < evidence.confusion.cases - evidence.confusion.agreed
        following = self.link("offset", end) if more else None
        return {"results": [filled(shapes.JudgedCaseJson, case) for case in shown], "next": following}


class Samples(OfEval):
    def post(self, request: Request, name: str, body: Body[SampleIn]) -> Created[SampleJson]:
        """Draw a sample to grade."""
        saved, asked = self.saved(name), body.read()
        sample = draw_sample(saved.version(asked.pop("version")), **asked, actor=self.actor)
        return {"version": sample.version.number, "size": len(sample.targets)}


class Exams(OfEval):
    def post(self, request: Request, name: str, body: Body[ExamIn]) -> Created[shapes.ExamJson]:
        """Start an exam."""
        saved, asked = self.saved(name), body.read()
        dataset = Dataset.find(self.actor.project, asked.pop("dataset"), "dataset")
        exam = start_exam(saved.version(asked.pop("version")), dataset, **asked, actor=self.actor)
        return shapes.of_exam(exam)


class StopExam(OfEval):
    def post(self, request: Request, name: str, exam_id: int) -> shapes.ExamJson:
        """Stop an exam."""
        exam = get_object_or_404(Exam, pk=exam_id, version__eval=self.saved(name))
        stop_exam(exam, actor=self.actor)
        return shapes.of_exam(exam)


class KnownCases(OfEval):
    def post(self, request: Request, name: str, body: Body[KnownCasesIn]) -> RehearsalJson:
        """Try a graph on known cases."""
        saved = self.saved(name)
        found = rehearse(saved, **body.read(), actor=self.actor)
        moves = {
            move: [filled(shapes.JudgedCaseJson, one) for one in cases.of_known(saved, getattr(found, move))]
            for move in ("fixes", "breaks")
        }
        return filled(RehearsalJson, found, **moves)


class Judges(Endpoint):
    def get(self, request: Request, pk: UUID) -> Listing[JudgeJson]:
        """List an experiment's judges."""
        judges: list[JudgeJson] = [
            {
                "scorer": scorer.name,
                "eval": version.eval.name if version else None,
                "version": version.number if version else None,
                "standing": shapes.of_evidence(evidence) if evidence else None,
            }
            for scorer, version, evidence in judges_of(find_revision(self.actor.project, pk))
        ]
        return {"results": judges, "next": None}
