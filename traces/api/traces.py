from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.models import not_found
from accounts.roles import Role
from evalsite.api.endpoint import Cursor, Endpoint
from traces.actions.upkeep import change_settings
from traces.filters import Filter
from traces.listeners import scores_of
from traces.listing import Place, light, page_of
from traces.models import TraceSettings
from traces.spans import Level

COMMON = ["id", "name", "agent", "user", "started_at", "ended_at", "duration_ms", "errors"]
COMMON += ["input_tokens", "output_tokens", "tokens", "cost", "input_preview", "output_preview"]
SUMMARY = ["span_count", "unmetered", "unpriced", "last_seen_at"]
OWN = {
    Level.SPAN: ["span_id", "parent_id", "kind", "model", "provider", "cached_tokens", "reasoning_tokens", "error"],
    Level.RUN: [*SUMMARY, "rooted"],
    Level.CONVERSATION: [*SUMMARY, "run_count"],
}
CONTENT = ["input", "output", "tool_calls", "tools", "attributes", "events", "links", "repaired"]


def described(level: Level, items: list[Any], more: list[str]) -> list[dict[str, Any]]:
    scores = scores_of(level, [item.pk for item in items])
    described = []
    for item in items:
        data = {name: getattr(item, name) for name in (*COMMON, *OWN[level], *more)}
        if level != Level.CONVERSATION:
            run = item.run if level == Level.SPAN else item
            data |= {"trace_id": run.trace_id, "conversation": run.conversation and run.conversation.name}
            data |= {"agent": run.agent, "user": run.user}
        data |= {name: data[name] or None for name in ("model", "provider", "parent_id") if name in data}
        data["status"] = "error" if item.errors else "ok"
        described.append(data | {"results": [score._asdict() for score in scores[item.pk]]})
    return described


class ListQuery(serializers.Serializer[Any]):
    level = serializers.ChoiceField(Level.values, default=Level.RUN.value)
    search = serializers.CharField(default="", allow_blank=True)
    conditions = serializers.JSONField(default=list, binary=True)
    cursor = serializers.CharField(default="", allow_blank=True)


class Traces(Endpoint):
    def get(self, request: Request) -> Response:
        asked = self.read(ListQuery, request.query_params.dict())
        place = Place.parse(asked.pop("cursor"))
        wanted = Filter.from_json(asked)
        page = page_of(self.actor.project, wanted, place, Cursor().get_page_size(request) or 1)
        following = page.older and replace_query_param(request.build_absolute_uri(), "cursor", str(page.older))
        return Response({"results": described(wanted.level, page.items, []), "next": following})


class OneTrace(Endpoint):
    def get(self, request: Request, trace_id: str) -> Response:
        run = light(Level.RUN).filter(project=self.actor.project, trace_id=trace_id.lower()).first()
        if run is None:
            raise ValidationError({"trace_id": not_found(f"This project has no trace “{trace_id}”.")})
        spans = list(run.spans.defer("terms").order_by("started_at", "span_id"))
        by_id = {span.pk: span for span in spans}
        first, last = by_id.get(run.input_span_id), by_id.get(run.output_span_id)
        ends = {"input": first and first.input, "output": last and last.output}
        return Response(described(Level.RUN, [run], [])[0] | ends | {"spans": described(Level.SPAN, spans, CONTENT)})


class SettingsOut(serializers.ModelSerializer[TraceSettings]):
    class Meta:
        model = TraceSettings
        fields = ["retention_days", "run_quiet_seconds", "conversation_quiet_seconds"]


class Settings(Endpoint):
    writer = Role.ADMIN

    def get(self, request: Request) -> Response:
        return Response(SettingsOut(TraceSettings.of(self.actor.project)).data)

    def patch(self, request: Request) -> Response:
        return Response(SettingsOut(change_settings(**self.read(SettingsOut), actor=self.actor)).data)
