from django.contrib import admin

from evalsite.admin.large import LargeRecords
from history.models import AuditEntry


@admin.register(AuditEntry)
class AuditEntryAdmin(LargeRecords):
    list_display = ["action", "target", "actor", "project", "at"]
    search_fields = ["action", "target", "actor"]
