from dataclasses import asdict
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evals.actions import save_eval, set_production
from evals.models import Eval, EvalVersion
from evals.options import within
from evals.results import Subject
from evals.trial import try_scorer
from evalsite.api.endpoint import Endpoint


class EvalIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    level = serializers.ChoiceField(Eval.Level.values, default=None, allow_null=True)
    check = serializers.JSONField(default=None, allow_null=True)
    graph = serializers.JSONField(default=None, allow_null=True)
    note = serializers.CharField(default="", allow_blank=True, max_length=10_000)


class Which(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None)


class ProductionIn(serializers.Serializer[Any]):
    version = serializers.IntegerField()


class TrialIn(serializers.Serializer[Any]):
    scorer = serializers.JSONField()
    output = serializers.CharField(allow_blank=True, trim_whitespace=False)
    input = serializers.JSONField(default=None, allow_null=True)
    expected = serializers.JSONField(default=None, allow_null=True)
    metadata = serializers.DictField(default=dict)
    scores = serializers.DictField(child=serializers.FloatField(), default=dict)
    cost = serializers.FloatField(default=None, allow_null=True)
    latency_ms = serializers.FloatField(default=None, allow_null=True)


class VersionOut(serializers.ModelSerializer[EvalVersion]):
    id = serializers.UUIDField(source="eval_id")
    name = serializers.CharField(source="eval.name")
    level = serializers.CharField(source="eval.level")
    version = serializers.IntegerField(source="number")
    latest = serializers.IntegerField(source="eval.latest.number")
    production = serializers.IntegerField(source="eval.production.number", default=None)
    author = serializers.CharField(source="author_name")

    class Meta:
        model = EvalVersion
        fields = ["id", "name", "level", "version", "fingerprint", "latest", "production", "graph", "defaults"]
        fields += ["note", "author", "created_at"]


class EvalOut(serializers.BaseSerializer[Eval]):
    """An eval reads as the version that a scorer gets by default."""

    def to_representation(self, instance: Eval) -> Any:
        version = instance.version()
        version.eval = instance
        return VersionOut(version).data


class Evals(Endpoint):
    def get(self, request: Request) -> Response:
        return self.page(Eval.objects.whole().filter(project=self.actor.project), EvalOut, "name")

    def post(self, request: Request) -> Response:
        return Response(VersionOut(save_eval(**self.read(EvalIn), actor=self.actor)).data, status=201)


class OneEval(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        number = self.read(Which, request.query_params)["version"]
        return Response(VersionOut(Eval.find(self.actor.project, name).version(number)).data)


class Versions(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        return self.page(Eval.find(self.actor.project, name).versions.all(), VersionOut, "-number")


class Production(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        version = Eval.find(self.actor.project, name).version(self.read(ProductionIn)["version"])
        return Response(EvalOut(set_production(version, actor=self.actor)).data)


class Trial(Endpoint):
    def post(self, request: Request) -> Response:
        given = self.read(TrialIn)
        scorer, fields = given.pop("scorer"), given.pop("metadata")
        with within("scorer"):
            return Response(asdict(try_scorer(scorer, Subject(**given, fields=fields), actor=self.actor)))
