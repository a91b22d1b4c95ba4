from django.contrib import admin

from evalsite.admin.records import OwnerRecords, ProjectRecords
from jobs.models import Chore, Job


@admin.register(Job)
class JobAdmin(ProjectRecords):
    list_display = ["__str__", "project", "status", "done", "total", "created_at", "finished_at"]
    list_filter = ["status"]


@admin.register(Chore)
class ChoreAdmin(OwnerRecords):
    list_display = ["name", "due_at"]
    ordering = ["name"]
