from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.models import Dataset
from evals.actions import author_eval, restore_version, save_eval, set_production
from evals.authoring import Case
from evals.models import Eval, EvalVersion
from evals.options import within
from evals.results import Subject
from evals.scoring import resolve, resolve_graph
from evals.steps import KINDS
from evals.subjects import subject_found, subject_of_row
from evals.trial import try_out
from evals.views.catalogue import Catalogue
from evals.wording import changes_between
from evalsite.api.endpoint import Endpoint


class EvalIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    level = serializers.ChoiceField(Eval.Level.values, default=None, allow_null=True)
    check = serializers.JSONField(default=None, allow_null=True)
    graph = serializers.JSONField(default=None, allow_null=True)
    note = serializers.CharField(default="", allow_blank=True, max_length=10_000)


class Which(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None)


class VersionIn(serializers.Serializer[Any]):
    version = serializers.IntegerField()


class DiffIn(serializers.Serializer[Any]):
    before = serializers.IntegerField()
    after = serializers.IntegerField()


class AuthoringIn(serializers.Serializer[Any]):
    provider = serializers.CharField()
    model = serializers.CharField(max_length=200)
    description = serializers.CharField(default="", allow_blank=True, max_length=10_000)
    cases = serializers.ListField(default=list)
    level = serializers.ChoiceField(Eval.Level.values, default=None, allow_null=True)


class TrialIn(serializers.Serializer[Any]):
    scorer = serializers.JSONField(default=None, allow_null=True)
    graph = serializers.JSONField(default=None, allow_null=True)
    only = serializers.CharField(default="")
    until = serializers.CharField(default="")
    trace = serializers.CharField(default="")
    level = serializers.ChoiceField(Eval.Level.values, default=Eval.Level.SPAN)
    dataset = serializers.CharField(default="")
    row = serializers.IntegerField(default=None, min_value=0, max_value=2**62)
    output = serializers.CharField(default=None, allow_blank=True, trim_whitespace=False)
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
    draft = serializers.BooleanField(source="is_draft")

    class Meta:
        model = EvalVersion
        fields = ["id", "name", "level", "version", "fingerprint", "latest", "production", "graph", "defaults"]
        fields += ["draft", "inapplicable", "note", "author", "created_at"]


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
        version = Eval.find(self.actor.project, name).version(self.read(VersionIn)["version"])
        return Response(EvalOut(set_production(version, actor=self.actor)).data)


class Restore(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        version = Eval.find(self.actor.project, name).version(self.read(VersionIn)["version"])
        return Response(VersionOut(restore_version(version, actor=self.actor)).data, status=201)


class Diff(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        saved, asked = Eval.find(self.actor.project, name), self.read(DiffIn, request.query_params)
        before, after = saved.version(asked["before"]), saved.version(asked["after"])
        changes = changes_between(before, after, dict(Catalogue(self.actor.project).provider_choices))
        same = before.fingerprint == after.fingerprint
        return Response({"same_behaviour": same, "changes": [change._asdict() for change in changes]})


class Authoring(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        given = self.read(AuthoringIn)
        with within("cases"):
            given["cases"] = [Case.read(case) for case in given["cases"]]
        return Response(VersionOut(author_eval(name, **given, actor=self.actor)).data, status=201)


class Kinds(Endpoint):
    def get(self, request: Request) -> Response:
        kinds = [
            {"kind": kind, "label": step.label, "summary": step.summary, "lower_is_better": step.lower_is_better}
            | {"options": step.model_json_schema()}
            for kind, step in KINDS.items()
        ]
        return Response({"results": kinds, "next": None})


class Trial(Endpoint):
    def post(self, request: Request) -> Response:
        given, project = self.read(TrialIn), self.actor.project
        scorer, graph = given["scorer"], given["graph"]
        if (scorer is None) == (graph is None):
            raise ValidationError({"scorer": "Give either “scorer” or “graph”."})
        with within("scorer" if graph is None else "graph"):
            scoring = resolve(project, scorer, None, on_traces=True) if graph is None else resolve_graph(project, graph)
        result = try_out(scoring, self._subject(given), actor=self.actor, only=given["only"], until=given["until"])
        return Response(asdict(result))

    def _subject(self, given: dict[str, Any]) -> Subject:
        if given["trace"]:
            return subject_found(self.actor.project, given["level"], given["trace"])
        if given["dataset"]:
            dataset = Dataset.find(self.actor.project, given["dataset"], "dataset")
            if given["row"] is None:
                raise ValidationError({"row": "Give the id of one of the dataset's rows."})
            return subject_of_row(dataset, dataset.row(given["row"]), given["output"])
        if given["output"] is None:
            raise ValidationError({"output": "Give an “output”, a “trace”, or a “dataset” and a “row”."})
        known = {name: given[name] for name in ("output", "input", "expected", "scores", "cost", "latency_ms")}
        return Subject(**known, fields=given["metadata"])
