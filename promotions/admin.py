from django.contrib import admin

from evalsite.admin.records import ProjectRecords
from promotions.models import Event, Policy, Review


@admin.register(Review)
class ReviewAdmin(ProjectRecords):
    list_display = ["__str__", "status", "author_name", "created_at"]
    list_filter = ["status"]
    list_select_related = ["version__prompt"]
    ordering = ["-created_at"]
    search_fields = ["version__prompt__name"]


@admin.register(Event)
class EventAdmin(ProjectRecords):
    project_path = "review__project"
    list_display = ["__str__", "review", "created_at"]
    list_select_related = ["review__version__prompt"]


@admin.register(Policy)
class PolicyAdmin(ProjectRecords):
    list_display = ["project", "second_person", "dataset", "min_rows", "min_pass_rate"]
    list_select_related = ["project", "dataset"]
