from django.contrib import admin

from evalsite.admin.large import LargeRecords
from evalsite.admin.records import ProjectRecords
from monitoring.models import Kept, Label, Question, Result, Round, Watch


@admin.register(Watch)
class WatchAdmin(ProjectRecords):
    list_display = ["eval", "project", "enabled", "sampling", "daily_cap"]
    list_select_related = ["eval", "project"]


@admin.register(Kept)
class KeptAdmin(ProjectRecords):
    project_path = "watch__project"
    list_display = ["__str__", "watch"]
    list_select_related = ["watch__eval"]


@admin.register(Round)
class RoundAdmin(ProjectRecords):
    project_path = "version__eval__project"
    list_display = ["__str__", "created_at"]
    list_select_related = ["version__eval"]


@admin.register(Result)
class ResultAdmin(LargeRecords):
    list_display = ["__str__", "version", "verdict", "score", "at", "rescored"]
    list_select_related = ["version__eval"]
    list_filter = ["verdict"]


@admin.register(Question)
class QuestionAdmin(ProjectRecords):
    list_display = ["text", "answer", "author_name", "asked_at"]


@admin.register(Label)
class LabelAdmin(ProjectRecords):
    project_path = "eval__project"
    list_display = ["eval", "source", "verdict", "author_name", "created_at"]
    list_select_related = ["eval"]
