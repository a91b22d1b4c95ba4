from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import name_or_id
from datasets.models import Dataset
from evals.actions import author_eval, restore_version, save_eval, set_production
from evals.authoring import Case
from evals.graph import Drawing, DrawnStep
from evals.models import Eval, EvalVersion
from evals.results import Result, Subject
from evals.scoring import Scorer, resolve, resolve_graph
from evals.steps import KINDS
from evals.subjects import subject_found, subject_of_row
from evals.trial import try_out
from evals.views.catalogue import Catalogue
from evals.wording import changes_between
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Listing, Page, Query, Structured, filled
from history.validating import within
from traces.spans import Level


class EvalIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    level = serializers.ChoiceField(Level.values, default=None, allow_null=True)
    check = Structured(Scorer, default=None, allow_null=True)
    graph = Structured(Drawing, default=None, allow_null=True)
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
    cases = serializers.ListField(child=Structured(Case), default=list)
    level = serializers.ChoiceField(Level.values, default=None, allow_null=True)


class TrialIn(serializers.Serializer[Any]):
    scorer = Structured(Scorer, default=None, allow_null=True)
    graph = Structured(Drawing, default=None, allow_null=True)
    only = serializers.CharField(default="")
    until = serializers.CharField(default="")
    trace = serializers.CharField(default="")
    level = serializers.ChoiceField(Level.values, default=Level.SPAN)
    dataset = serializers.CharField(default="")
    row = serializers.IntegerField(default=None, min_value=0, max_value=2**62)
    output = serializers.CharField(default=None, allow_blank=True, trim_whitespace=False)
    input = serializers.JSONField(default=None, allow_null=True)
    expected = serializers.JSONField(default=None, allow_null=True)
    metadata = serializers.DictField(default=dict)
    scores = serializers.DictField(child=serializers.FloatField(), default=dict)
    cost = serializers.FloatField(default=None, allow_null=True)
    latency_ms = serializers.FloatField(default=None, allow_null=True)


class GraphJson(TypedDict):
    steps: list[DrawnStep]


class EvalJson(TypedDict):
    """One version of an eval: unless another is asked for, the one in production, or else the latest."""

    id: UUID
    name: str
    level: Level
    version: int
    fingerprint: str
    latest: int
    production: int | None
    graph: GraphJson
    defaults: dict[str, Any]
    draft: bool
    inapplicable: str
    note: str
    author: str
    created_at: datetime


class EvalChangeJson(TypedDict):
    step: str
    fact: str
    before: str
    after: str


class EvalDiffJson(TypedDict):
    same_behaviour: bool
    changes: list[EvalChangeJson]


class StepKindJson(TypedDict):
    """`options` is a JSON Schema."""

    kind: str
    label: str
    summary: str
    lower_is_better: bool
    options: dict[str, Any]


def version_json(version: EvalVersion) -> EvalJson:
    saved = version.eval
    return filled(
        EvalJson,
        version,
        id=saved.pk,
        name=saved.name,
        level=saved.level,
        version=version.number,
        latest=saved.latest.number,
        production=saved.production and saved.production.number,
        draft=version.is_draft,
        author=version.author_name,
    )


def eval_json(saved: Eval) -> EvalJson:
    version = saved.version()
    version.eval = saved
    return version_json(version)


class Evals(Endpoint):
    def get(self, request: Request) -> Page[EvalJson]:
        """List evals."""
        return self.paged(Eval.objects.whole().filter(project=self.actor.project), eval_json, "name")

    def post(self, request: Request, body: Body[EvalIn]) -> Created[EvalJson]:
        """Save an eval."""
        return version_json(save_eval(**body.read(), actor=self.actor))


class OneEval(Endpoint):
    def get(self, request: Request, name: str, query: Query[Which]) -> EvalJson:
        """Get an eval."""
        number = query.read()["version"]
        return version_json(Eval.find(self.actor.project, name).version(number))


class Versions(Endpoint):
    def get(self, request: Request, name: str) -> Page[EvalJson]:
        """List eval versions."""
        return self.paged(Eval.find(self.actor.project, name).versions.all(), version_json, "-number")


class Production(Endpoint):
    def post(self, request: Request, name: str, body: Body[VersionIn]) -> EvalJson:
        """Put an eval in production."""
        version = Eval.find(self.actor.project, name).version(body.read()["version"])
        return eval_json(set_production(version, actor=self.actor))


class Restore(Endpoint):
    def post(self, request: Request, name: str, body: Body[VersionIn]) -> Created[EvalJson]:
        """Restore an eval version."""
        version = Eval.find(self.actor.project, name).version(body.read()["version"])
        return version_json(restore_version(version, actor=self.actor))


class Diff(Endpoint):
    def get(self, request: Request, name: str, query: Query[DiffIn]) -> EvalDiffJson:
        """Compare eval versions."""
        saved, asked = Eval.find(self.actor.project, name), query.read()
        before, after = saved.version(asked["before"]), saved.version(asked["after"])
        changes = changes_between(before, after, dict(Catalogue(self.actor.project).provider_choices))
        same = before.fingerprint == after.fingerprint
        return {"same_behaviour": same, "changes": [filled(EvalChangeJson, change) for change in changes]}


class Authoring(Endpoint):
    def post(self, request: Request, name: str, body: Body[AuthoringIn]) -> Created[EvalJson]:
        """Have a model write an eval."""
        given = body.read()
        with within("cases"):
            given["cases"] = [Case.read(case) for case in given["cases"]]
        known = Eval.objects.filter(name_or_id(name), project=self.actor.project).first()
        return version_json(author_eval(known.name if known else name, **given, actor=self.actor))


class Kinds(Endpoint):
    def get(self, request: Request) -> Listing[StepKindJson]:
        """List kinds of scorer."""
        kinds = [filled(StepKindJson, step, options=step.model_json_schema()) for step in KINDS.values()]
        return {"results": kinds, "next": None}


class Trial(Endpoint):
    def post(self, request: Request, body: Body[TrialIn]) -> Result:
        """Try a scorer."""
        given, project = body.read(), self.actor.project
        scorer, graph = given["scorer"], given["graph"]
        if (scorer is None) == (graph is None):
            raise ValidationError({"scorer": "Give either “scorer” or “graph”."})
        with within("scorer" if graph is None else "graph"):
            scoring = resolve(project, scorer, None, on_traces=True) if graph is None else resolve_graph(project, graph)
        return try_out(scoring, self._subject(given), actor=self.actor, only=given["only"], until=given["until"])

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
