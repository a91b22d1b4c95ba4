from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError
from django.shortcuts import get_object_or_404
from django.utils import timezone
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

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
from evals.models import Eval
from evalsite.api.endpoint import Endpoint
from experiments.lookup import find_revision


class VersionIn(serializers.Serializer[Any]):
    version = serializers.IntegerField(min_value=1, default=None)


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
    graph = serializers.JSONField()
    ask_judge = serializers.BooleanField(default=False)


class OfEval(Endpoint):
    def saved(self, name: str) -> Eval:
        return Eval.find(self.actor.project, name)


class Analysis(OfEval):
    def get(self, request: Request, name: str) -> Response:
        saved, asked = self.saved(name), self.read(AnalysisIn, request.GET)
        version, baseline = (saved.version(asked[side]) if asked[side] else None for side in ("version", "baseline"))
        with timezone.override(asked["zone"]):
            return Response(shapes.of_report(Report.of(saved, PERIODS[asked["period"]], version, baseline)))


class Trust(OfEval):
    def get(self, request: Request, name: str) -> Response:
        saved = self.saved(name)
        [standing] = standings(saved.pk, [saved.version(self.read(VersionIn, request.GET)["version"])])
        evidence, correction = list(map(shapes.of_evidence, standing.evidence)), correction_of(standing)
        sample = correction and shapes.of_correction(correction)
        return Response({"version": standing.version.number, "evidence": evidence, "sample": sample})


class Disagreements(OfEval):
    def get(self, request: Request, name: str) -> Response:
        saved, asked = self.saved(name), self.read(DisagreementsIn, request.GET)
        [standing] = standings(saved.pk, [saved.version(asked["version"])])
        evidence = next((one for one in standing.evidence if one.key == asked["source"]), None)
        if evidence is None:
            raise ValidationError({"source": not_found(f"{standing.version} has no cases from that source.")})
        end = asked["offset"] + asked["limit"]
        shown = cases.disagreements(saved, evidence, slice(asked["offset"], end))
        more = end < evidence.confusion.cases - evidence.confusion.agreed
        following = replace_query_param(request.build_absolute_uri(), "offset", end) if more else None
        return Response({"results": [case._asdict() for case in shown], "next": following})


class Samples(OfEval):
    def post(self, request: Request, name: str) -> Response:
        saved, asked = self.saved(name), self.read(SampleIn)
        sample = draw_sample(saved.version(asked.pop("version")), **asked, actor=self.actor)
        return Response({"version": sample.version.number, "size": len(sample.targets)}, status=201)


class Exams(OfEval):
    def post(self, request: Request, name: str) -> Response:
        saved, asked = self.saved(name), self.read(ExamIn)
        dataset = Dataset.find(self.actor.project, asked.pop("dataset"), "dataset")
        exam = start_exam(saved.version(asked.pop("version")), dataset, **asked, actor=self.actor)
        return Response(shapes.of_exam(exam), status=201)


class StopExam(OfEval):
    def post(self, request: Request, name: str, exam_id: int) -> Response:
        exam = get_object_or_404(Exam, pk=exam_id, version__eval=self.saved(name))
        stop_exam(exam, actor=self.actor)
        return Response(shapes.of_exam(exam))


class KnownCases(OfEval):
    def post(self, request: Request, name: str) -> Response:
        saved = self.saved(name)
        found = rehearse(saved, **self.read(KnownCasesIn), actor=self.actor)
        counts = ("cases", "still_right", "still_wrong", "need_judge", "no_verdict", "cost")
        moves = {
            move: [one._asdict() for one in cases.of_known(saved, getattr(found, move))] for move in ("fixes", "breaks")
        }
        return Response({name: getattr(found, name) for name in counts} | moves)


class Judges(Endpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        judges = [
            {
                "scorer": scorer.name,
                "eval": version and version.eval.name,
                "version": version and version.number,
                "standing": evidence and shapes.of_evidence(evidence),
            }
            for scorer, version, evidence in judges_of(find_revision(self.actor.project, pk))
        ]
        return Response({"results": judges, "next": None})
