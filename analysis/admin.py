from django.contrib import admin

from analysis.models import Exam, Mark, Sample, Tally
from evalsite.admin.large import LargeRecords
from evalsite.admin.records import ProjectRecords


@admin.register(Sample)
class SampleAdmin(ProjectRecords):
    project_path = "version__eval__project"
    list_display = ["__str__", "passed", "failed", "author_name", "created_at"]
    list_select_related = ["version__eval"]


@admin.register(Exam)
class ExamAdmin(ProjectRecords):
    project_path = "version__eval__project"
    list_display = ["__str__", "author_name", "created_at"]
    list_select_related = ["version__eval", "snapshot__dataset"]


@admin.register(Mark)
class MarkAdmin(LargeRecords):
    project_path = "exam__version__eval__project"
    list_display = ["__str__", "should_pass", "verdict"]


@admin.register(Tally)
class TallyAdmin(LargeRecords):
    project_path = "eval__project"
    list_display = ["version", "at", "verdict", "results"]
    list_select_related = ["version__eval"]
