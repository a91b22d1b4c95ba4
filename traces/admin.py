from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from accounts.roles import Role
from evalsite.admin.large import LargeRecords
from evalsite.admin.records import ProjectRecords
from traces.models import Conversation, Run, Source, Span, TraceSettings


@admin.register(Run, Conversation)
class TrafficAdmin(LargeRecords):
    list_display = ["__str__", "project", "agent", "started_at", "errors", "tokens", "cost"]
    list_select_related = ["project"]


@admin.register(Span)
class SpanAdmin(TrafficAdmin):
    exclude = ["terms"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer(*Span.CONTENT)


@admin.register(Source)
class SourceAdmin(ProjectRecords):
    project_path = "dataset__project"
    list_display = ["label", "dataset", "scenario"]


@admin.register(TraceSettings)
class TraceSettingsAdmin(ProjectRecords):
    role = Role.ADMIN
    list_display = ["project", "retention_days", "run_quiet_seconds", "conversation_quiet_seconds"]
