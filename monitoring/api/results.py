from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import not_found
from accounts.roles import Role
from evals.actions import author_eval
from evals.api import EvalJson, version_json
from evals.graph import Drawing
from evals.models import Eval
from evals.results import Visit
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, Structured, filled
from monitoring.actions.curating import send_to_dataset
from monitoring.actions.grading import correct
from monitoring.impact import impact_of
from monitoring.listing import Entry, Selection, entries, page_of
from monitoring.mistakes import mistakes_of
from monitoring.models import Label, Result, State
from traces.api.curating import CuratedJson
from traces.listing import Place
from traces.spans import Level


class SelectionIn(serializers.Serializer[Any]):
    verdict = serializers.ChoiceField(State.values, default="", allow_blank=True)
    version = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=10**9)
    corrected = serializers.BooleanField(default=False)


@dataclass
class TitledVisit(Visit):
    title: str = ""


class ResultLabelJson(TypedDict):
    author: str
    verdict: str
    note: str
    source: Label.Source


class LiveResultJson(TypedDict):
    """What was scored is named by `trace_id` and `span_id`, by `trace_id`, or by `conversation`, as its level is."""

    id: int
    eval: str
    version: int
    level: Level
    trace_id: str | None
    span_id: str | None
    conversation: str | None
    at: datetime
    scored_at: datetime
    verdict: State
    score: float | None
    reason: str
    cost: float | None
    rescored: bool
    path: list[TitledVisit]
    label: ResultLabelJson | None


class VerdictChangeJson(TypedDict):
    result: int
    before: str
    after: str


class ImpactJson(TypedDict):
    verdicts: int
    replayed: int
    need_judge: int
    need_person: int
    pass_to_fail: int
    fail_to_pass: int
    changes: list[VerdictChangeJson]
    cursor: str | None


class DatasetIn(SelectionIn):
    dataset = serializers.CharField(max_length=120)


class CorrectionIn(serializers.Serializer[Any]):
    verdict = serializers.CharField(help_text="`passed` or `failed`.")
    note = serializers.CharField(default="", allow_blank=True)


class ImpactIn(serializers.Serializer[Any]):
    graph = Structured(Drawing)
    cursor = serializers.CharField(default="", allow_blank=True, help_text="From the last reply, to replay more.")


class MendIn(serializers.Serializer[Any]):
    provider = serializers.CharField()
    model = serializers.CharField(max_length=200)
    description = serializers.CharField(default="", allow_blank=True, max_length=10_000)


def described(entry: Entry) -> LiveResultJson:
    result, target, label = entry.result, entry.target, entry.label
    named = dict.fromkeys(("trace_id", "span_id", "conversation"))
    if result.level == Level.SPAN:
        named |= {"trace_id": target.run.trace_id, "span_id": target.span_id}
    else:
        named |= {"trace_id": target.trace_id} if result.level == Level.RUN else {"conversation": target.name}
    return filled(
        LiveResultJson,
        result,
        **named,
        eval=result.eval.name,
        version=result.version.number,
        path=[TitledVisit(**asdict(visit), title=title) for title, visit, _ in entry.steps],
        label=label and filled(ResultLabelJson, label, author=label.author_name),
    )


class Results(Endpoint):
    def get(self, request: Request, name: str, query: Query[SelectionIn]) -> Page[LiveResultJson]:
        """List live results."""
        saved, selection = Eval.find(self.actor.project, name), query.read()
        place = Place.parse(request.query_params.get("cursor", ""))
        found, following = page_of(saved, Selection(**selection), place, self.limit)
        address = self.link("cursor", following) if following else None
        return {"results": [described(entry) for entry in found], "next": address}


class ToDataset(Endpoint):
    def post(self, request: Request, name: str, body: Body[DatasetIn]) -> Created[CuratedJson]:
        """Send results to a dataset."""
        saved, asked = Eval.find(self.actor.project, name), body.read()
        dataset = asked.pop("dataset")
        added = send_to_dataset(saved, Selection(**asked), dataset, actor=self.actor)
        return filled(CuratedJson, added, dataset=added.dataset.name)


class Impact(Endpoint):
    def post(self, request: Request, name: str, body: Body[ImpactIn]) -> ImpactJson:
        """Forecast a change to an eval."""
        impact, changed, cursor = impact_of(Eval.find(self.actor.project, name), **body.read())
        changes = [{"result": result.pk, "before": result.verdict, "after": after} for result, after in changed]
        return filled(ImpactJson, impact, changes=changes, cursor=cursor)


class Mend(Endpoint):
    def post(self, request: Request, name: str, body: Body[MendIn]) -> Created[EvalJson]:
        """Have a model mend an eval."""
        saved, given = Eval.find(self.actor.project, name), body.read()
        version = author_eval(saved.name, **given, cases=mistakes_of(saved), actor=self.actor)
        return version_json(version)


class OfResult(Endpoint):
    writer = Role.GRADER

    def result(self, pk: int) -> Result:
        result = Result.objects.filter(project=self.actor.project, pk=pk).first()
        if result is None:
            raise ValidationError({"id": not_found(f"This project has no result {pk}.")})
        return result

    def reply(self, result: Result) -> LiveResultJson:
        return described(entries(result.eval, [result])[0])


class OneResult(OfResult):
    def get(self, request: Request, pk: int) -> LiveResultJson:
        """Get a live result."""
        return self.reply(self.result(pk))


class Correction(OfResult):
    def put(self, request: Request, pk: int, body: Body[CorrectionIn]) -> LiveResultJson:
        """Correct a result."""
        correct(result := self.result(pk), **body.read(), actor=self.actor)
        return self.reply(result)

    def delete(self, request: Request, pk: int) -> LiveResultJson:
        """Withdraw a correction."""
        correct(result := self.result(pk), None, actor=self.actor)
        return self.reply(result)
