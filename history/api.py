from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from history.models import AuditEntry


class EntryOut(serializers.ModelSerializer[AuditEntry]):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "actor", "action", "target", "target_id", "details"]


class Audit(Endpoint):
    def get(self, request: Request) -> Response:
        return self.page(AuditEntry.objects.filter(project=self.actor.project), EntryOut, "-id")
