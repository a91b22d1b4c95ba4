from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request

from evalsite.api.endpoint import Endpoint
from history.models import AuditEntry
from history.views import AuditFilter, exported


class EntryOut(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "actor", "action", "target", "target_id", "details"]


class Audit(Endpoint):
    def get(self, request: Request) -> HttpResponseBase:
        entries = AuditFilter(request.query_params).entries(self.actor.project)
        if request.query_params.get("export") == "csv":
            return exported(entries, self.actor.project)
        return self.page(entries, EntryOut, "-id")
