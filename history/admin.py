from django.contrib import admin

from evalsite.admin.records import ProjectRecords
from history.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(ProjectRecords):
    list_display = ["action", "target", "actor", "project", "at"]
    search_fields = ["action", "target", "actor"]
