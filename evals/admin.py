from django.contrib import admin

from evals.models import Eval, EvalVersion
from evalsite.admin.records import ProjectRecords


@admin.register(Eval)
class EvalAdmin(ProjectRecords):
    list_display = ["name", "project", "level", "production", "created_at"]
    list_select_related = ["project", "production__eval"]
    list_filter = ["level"]
    search_fields = ["name"]


@admin.register(EvalVersion)
class EvalVersionAdmin(ProjectRecords):
    project_path = "eval__project"
    list_display = ["__str__", "note", "author_name", "created_at"]
    list_select_related = ["eval"]
    ordering = ["-created_at"]
    search_fields = ["eval__name", "fingerprint"]
