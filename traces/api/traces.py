from datetime import datetime
from typing import Annotated, Any, NotRequired

from django.core.exceptions import ValidationError
from pydantic import Field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.utils.urls import replace_query_param
from typing_extensions import TypedDict

from accounts.models import not_found
from accounts.roles import Role
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Page, Query, Structured, filled
from traces.actions.upkeep import change_settings
from traces.api.shapes import ConversationJson, RunJson, SpanJson, TraceJson, WholeSpanJson, described
from traces.conditions import FIELDS
from traces.filters import Filter
from traces.listing import Place, light, page_of
from traces.models import TraceSettings
from traces.spans import Level

SHAPES: dict[Level, Any] = {Level.SPAN: SpanJson, Level.RUN: RunJson, Level.CONVERSATION: ConversationJson}


class TraceSettingsJson(TypedDict):
    retention_days: int | None
    run_quiet_seconds: int
    conversation_quiet_seconds: int


class ConditionJson(TypedDict):
    """`key` names the attribute or eval, for those two fields."""

    field: Annotated[str, Field(json_schema_extra={"enum": [*FIELDS]})]
    op: NotRequired[str]
    value: NotRequired[Any]
    key: NotRequired[str]


class FilterJson(TypedDict, total=False):
    level: Level
    search: str
    conditions: list[ConditionJson]


class ListQuery(serializers.Serializer[Any]):
    level = serializers.ChoiceField(Level.values, default=Level.RUN.value)
    search = serializers.CharField(default="", allow_blank=True)
    conditions = Structured(list[ConditionJson], default=list, binary=True, help_text="A list of conditions, as JSON.")
    cursor = serializers.CharField(default="", allow_blank=True)
    whole = serializers.BooleanField(default=False, help_text="Wait for a full page, however slow the search.")


class TrafficJson(Page[RunJson | SpanJson | ConversationJson]):
    searched_to: Annotated[datetime | None, Field(description="Set if a slow search stopped here. `next` goes on.")]


class Traces(Endpoint):
    def get(self, request: Request, query: Query[ListQuery]) -> TrafficJson:
        """List runs, spans or conversations."""
        asked = query.read()
        place, whole = Place.parse(asked.pop("cursor")), asked.pop("whole")
        wanted = Filter.from_json(asked)
        page = page_of(self.actor.project, wanted, place, self.limit, hurry=place.older and not whole)
        following = self.link("cursor", page.older) if page.older else None
        if page.searched_to:
            following = replace_query_param(self.link("cursor", Place(at=(page.searched_to, 0))), "whole", "true")
        results = described(SHAPES[wanted.level], wanted.level, page.items)
        return {"results": results, "next": following, "searched_to": page.searched_to}


class OneTrace(Endpoint):
    def get(self, request: Request, trace_id: str) -> TraceJson:
        """Get a trace."""
        run = light(Level.RUN).filter(project=self.actor.project, trace_id=trace_id.lower()).first()
        if run is None:
            raise ValidationError({"trace_id": not_found(f"This project has no trace “{trace_id}”.")})
        spans = list(run.spans.defer("terms").order_by("started_at", "span_id"))
        by_id = {span.pk: span for span in spans}
        first, last = by_id.get(run.input_span_id), by_id.get(run.output_span_id)
        ends = {"input": first and first.input, "output": last and last.output}
        return described(TraceJson, Level.RUN, [run], **ends, spans=described(WholeSpanJson, Level.SPAN, spans))[0]


class SettingsIn(serializers.ModelSerializer[TraceSettings]):
    class Meta:
        model = TraceSettings
        fields = ["retention_days", "run_quiet_seconds", "conversation_quiet_seconds"]


class Settings(Endpoint):
    writer = Role.ADMIN

    def get(self, request: Request) -> TraceSettingsJson:
        """Get the trace settings."""
        return filled(TraceSettingsJson, TraceSettings.of(self.actor.project))

    def patch(self, request: Request, body: Body[SettingsIn]) -> TraceSettingsJson:
        """Change the trace settings."""
        return filled(TraceSettingsJson, change_settings(**body.read(), actor=self.actor))
