from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from evalsite.admin.records import ProjectRecords
from evalsite.pages.forms import refusals_as_messages
from prompts import actions
from prompts.models import Draft, Label, Prompt, PromptVersion


@admin.register(Prompt)
class PromptAdmin(ProjectRecords):
    list_display = ["name", "project", "created_at"]
    search_fields = ["name"]


@admin.register(PromptVersion)
class PromptVersionAdmin(ProjectRecords):
    project_path = "prompt__project"
    list_display = ["__str__", "model", "author_name", "created_at"]
    list_select_related = ["prompt"]
    ordering = ["-pk"]
    search_fields = ["prompt__name", "fingerprint"]
    actions = ["restore"]

    @admin.action(description="Restore as a new version")
    def restore(self, request: HttpRequest, versions: QuerySet[PromptVersion]) -> None:
        with refusals_as_messages(request):
            for version in versions.order_by("number"):
                restored = actions.restore(version, actor=self.actor(request, version.prompt.project))
                self.message_user(request, f"Published {restored}.")


@admin.register(Draft)
class DraftAdmin(ProjectRecords):
    project_path = "prompt__project"
    list_display = ["prompt", "author_name", "saved_at"]


@admin.register(Label)
class LabelAdmin(ProjectRecords):
    project_path = "prompt__project"
    list_display = ["name", "version"]
    list_select_related = ["version__prompt"]
    search_fields = ["name", "prompt__name"]
