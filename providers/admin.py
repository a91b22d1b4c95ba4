"""Read-only: a provider is changed on its own page, where a new URL asks for the key again."""

from django.contrib import admin

from evalsite.admin.records import ProjectRecords
from providers.models import RATES, Price, Provider, Recording


@admin.register(Provider)
class ProviderAdmin(ProjectRecords):
    list_display = ["name", "project", "kind", "base_url", "has_key", "max_concurrency"]
    list_select_related = ["project"]
    fields = ["name", "project", "kind", "base_url", "has_key", "max_concurrency", "timeout_seconds", "known_models"]
    search_fields = ["name", "base_url"]


@admin.register(Price)
class PriceAdmin(ProjectRecords):
    project_path = "provider__project"
    list_display = ["model", "provider", "types", *RATES]
    list_select_related = ["provider"]
    search_fields = ["model"]


@admin.register(Recording)
class RecordingAdmin(ProjectRecords):
    project_path = "provider__project"
    list_display = ["__str__", "provider"]
    list_select_related = ["provider"]
