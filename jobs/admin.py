from django.contrib import admin

from evalsite.admin.records import ProjectRecords
from jobs.models import Job


@admin.register(Job)
class JobAdmin(ProjectRecords):
    list_display = ["__str__", "project", "status", "done", "total", "created_at", "finished_at"]
    list_filter = ["status"]
