from datetime import datetime
from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import File, Page, Query, filled
from history.views import AuditFilter, exported


class AuditQuery(serializers.Serializer[Any]):
    export = serializers.ChoiceField(["csv"], default=None, help_text="Every entry that matches, as a file.")


class AuditEntryJson(TypedDict):
    id: int
    at: datetime
    actor: str
    action: str
    target: str
    target_id: str
    details: dict[str, Any]


class Audit(Endpoint):
    def get(self, request: Request, where: Query[AuditFilter], query: Query[AuditQuery]) -> Page[AuditEntryJson] | File:
        """List audit entries."""
        entries = AuditFilter(where.raw).entries(self.actor.project)
        if query.read()["export"]:
            return exported(entries, self.actor.project)
        return self.paged(entries, partial(filled, AuditEntryJson), "-id")
