from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.models import not_found
from accounts.roles import Role
from evals.actions import author_eval
from evals.api import VersionOut
from evals.models import Eval
from evalsite.api.endpoint import Cursor, Endpoint
from monitoring.actions.curating import send_to_dataset
from monitoring.actions.grading import correct
from monitoring.impact import impact_of
from monitoring.listing import Entry, Selection, entries, page_of
from monitoring.mistakes import mistakes_of
from monitoring.models import Result, State
from traces.listing import Place
from traces.spans import Level


class SelectionIn(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(State.values, default="", allow_blank=True)
    version = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=10**9)
    corrected = serializers.BooleanField(default=False)


class DatasetIn(SelectionIn):
    dataset = serializers.CharField(max_length=120)


class CorrectionIn(serializers.Serializer[Any]):
    verdict = serializers.CharField()
    note = serializers.CharField(default="", allow_blank=True)


class ImpactIn(serializers.Serializer[Any]):
    graph = serializers.JSONField()


class MendIn(serializers.Serializer[Any]):
    provider = serializers.CharField()
    model = serializers.CharField(max_length=200)
    description = serializers.CharField(default="", allow_blank=True, max_length=10_000)


def described(entry: Entry) -> dict[str, Any]:
    result, target, label = entry.result, entry.target, entry.label
    if result.level == Level.SPAN:
        named = {"trace_id": target.run.trace_id, "span_id": target.span_id}
    else:
        named = {"trace_id": target.trace_id} if result.level == Level.RUN else {"conversation": target.name}
    own = ("id", "level", "at", "scored_at", "verdict", "score", "reason", "cost", "rescored")
    return {
        **{name: getattr(result, name) for name in own},
        **named,
        "eval": result.eval.name,
        "version": result.version.number,
        "path": [asdict(visit) | {"title": title} for title, visit, _ in entry.steps],
        "label": label
        and {"author": label.author_name, **{n: getattr(label, n) for n in ("verdict", "note", "source")}},
    }


class Results(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        saved, selection = Eval.find(self.actor.project, name), self.read(SelectionIn, request.query_params.dict())
        place = Place.parse(request.query_params.get("cursor", ""))
        found, following = page_of(saved, Selection(**selection), place, Cursor().get_page_size(request) or 1)
        address = following and replace_query_param(request.build_absolute_uri(), "cursor", str(following))
        return Response({"results": [described(entry) for entry in found], "next": address})


class ToDataset(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        saved, asked = Eval.find(self.actor.project, name), self.read(DatasetIn)
        dataset = asked.pop("dataset")
        added = send_to_dataset(saved, Selection(**asked), dataset, actor=self.actor)
        return Response(added._asdict() | {"dataset": added.dataset.name}, status=201)


class Impact(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        saved, graph = Eval.find(self.actor.project, name), self.read(ImpactIn)["graph"]
        impact = impact_of(saved, graph)
        counts = ("verdicts", "replayed", "need_judge", "need_person", "pass_to_fail", "fail_to_pass")
        changes = [{"result": result.pk, "before": result.verdict, "after": after} for result, after in impact.changes]
        return Response({name: getattr(impact, name) for name in counts} | {"changes": changes})


class Mend(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        saved, given = Eval.find(self.actor.project, name), self.read(MendIn)
        version = author_eval(saved.name, **given, cases=mistakes_of(saved), actor=self.actor)
        return Response(VersionOut(version).data, status=201)


class OfResult(Endpoint):
    writer = Role.GRADER

    def result(self, pk: int) -> Result:
        result = Result.objects.filter(project=self.actor.project, pk=pk).first()
        if result is None:
            raise ValidationError({"id": not_found(f"This project has no result {pk}.")})
        return result

    def reply(self, result: Result) -> Response:
        return Response(described(entries(result.eval, [result])[0]))


class OneResult(OfResult):
    def get(self, request: Request, pk: int) -> Response:
        return self.reply(self.result(pk))


class Correction(OfResult):
    def put(self, request: Request, pk: int) -> Response:
        correct(result := self.result(pk), **self.read(CorrectionIn), actor=self.actor)
        return self.reply(result)

    def delete(self, request: Request, pk: int) -> Response:
        correct(result := self.result(pk), None, actor=self.actor)
        return self.reply(result)
