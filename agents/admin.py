from django.contrib import admin

from agents.actions.services import SETTINGS
from agents.models import Agent, AgentVersion, Draft, Service
from evalsite.admin.records import ProjectRecords


@admin.register(Agent)
class AgentAdmin(ProjectRecords):
    list_display = ["name", "project", "created_at", "archived_at"]
    list_select_related = ["project"]
    search_fields = ["name"]


@admin.register(AgentVersion)
class AgentVersionAdmin(ProjectRecords):
    project_path = "agent__project"
    list_display = ["__str__", "note", "author_name", "created_at"]
    list_select_related = ["agent"]
    search_fields = ["agent__name"]


@admin.register(Draft)
class DraftAdmin(ProjectRecords):
    project_path = "agent__project"
    list_display = ["__str__", "saved_at"]
    list_select_related = ["agent"]


@admin.register(Service)
class ServiceAdmin(ProjectRecords):
    list_display = ["name", "project", "url"]
    fields = ["project", *SETTINGS]
    list_select_related = ["project"]
    search_fields = ["name"]
