from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from evalsite.admin.large import LargeRecords
from evalsite.admin.records import ProjectRecords
from experiments.models import (
    Cell,
    Column,
    Comment,
    Comparison,
    Consensus,
    Experiment,
    Judging,
    OutputPart,
    Preference,
    Receipt,
    Revision,
    Scorer,
)


@admin.register(Experiment)
class ExperimentAdmin(ProjectRecords):
    list_display = ["name", "project", "dataset", "type", "status", "created_at"]
    list_select_related = ["project", "dataset", "latest__job"]
    search_fields = ["name"]
    ordering = ["-created_at"]


@admin.register(Revision)
class RevisionAdmin(ProjectRecords):
    project_path = "experiment__project"
    list_display = ["experiment", "number", "note", "author_name", "created_at"]
    ordering = ["-created_at"]


@admin.register(Column, Scorer)
class PartAdmin(ProjectRecords):
    project_path = "experiment__project"
    list_display = ["__str__", "experiment", "valid_from", "valid_to"]
    ordering = ["-experiment__created_at", "place"]


@admin.register(Cell)
class CellAdmin(LargeRecords):
    project_path = "column__experiment__project"
    list_display = ["id", "column", "position", "status", "score"]
    list_select_related = ["column"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("output", "notes", "extras")


@admin.register(Comment)
class CommentAdmin(ProjectRecords):
    project_path = "cell__column__experiment__project"
    list_display = ["id", "author_name", "grade", "created_at"]
    ordering = ["-id"]


@admin.register(Comparison)
class ComparisonAdmin(ProjectRecords):
    project_path = "revision__experiment__project"
    list_display = ["column", "revision", "baseline_name", "against", "created_at"]
    list_select_related = ["column", "revision__experiment"]
    ordering = ["-created_at"]


@admin.register(Judging)
class JudgingAdmin(ProjectRecords):
    project_path = "job__project"
    list_display = ["id", "model", "author_name", "created_at"]


@admin.register(Preference)
class PreferenceAdmin(LargeRecords):
    project_path = "judging__job__project"
    list_display = ["id", "winner", "cost"]


@admin.register(Receipt)
class ReceiptAdmin(ProjectRecords):
    list_display = ["key", "experiment"]
    list_select_related = ["experiment"]
    ordering = ["-id"]


@admin.register(OutputPart)
class OutputPartAdmin(ProjectRecords):
    list_display = ["upload", "start", "count", "received_at"]
    exclude = ["content"]
    ordering = ["-id"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).defer("content")


@admin.register(Consensus)
class ConsensusAdmin(LargeRecords):
    project_path = "experiment__project"
    list_display = ["id", "experiment", "position", "outcome"]
    list_select_related = ["experiment"]
