from typing import Any

from django import forms
from django.contrib import admin
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.html import format_html

from datasets.actions import columns
from datasets.actions.datasets import archive_dataset, rename_dataset
from datasets.actions.versions import cut_version
from datasets.admin.workplace import Workplace
from datasets.models import Dataset, Snapshot, Upload
from datasets.views.lookup import or_404
from evalsite.admin.records import ProjectRecords
from evalsite.pages.forms import refusals_as_messages, refusals_on


class DatasetForm(forms.Form):
    name = forms.CharField()

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data, initial={"name": dataset.name})
        for field in dataset.fields:
            # With the name that was shown sent along, only what this person changed is renamed.
            self.fields[field["key"]] = forms.CharField(label="Column", initial=field["name"], show_hidden_initial=True)
        self.fields["name"].show_hidden_initial = True
        self.fields["new_column"] = forms.CharField(required=False)


@admin.register(Dataset)
class DatasetAdmin(Workplace):
    list_display = ["name", "project", "rows", "version", "archived_at"]
    search_fields = ["name"]
    actions = ["save_version", "archive", "unarchive"]

    def rows(self, dataset: Dataset) -> str:
        address = reverse("admin:datasets_row_changelist", query={"dataset": dataset.pk})
        return format_html('<a href="{}">{} rows</a>', address, f"{dataset.row_count:,}")

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        with or_404():
            dataset = get_object_or_404(self.datasets(request), pk=object_id)
        form, actor = DatasetForm(request.POST or None, dataset), self.actor(request, dataset.project)
        if form.is_valid():
            with refusals_on(form), transaction.atomic():
                typed = form.cleaned_data
                for field in [field for field in dataset.fields if field["key"] in form.changed_data]:
                    columns.change_column(dataset, field["name"], typed[field["key"]], field["role"], actor=actor)
                if typed["new_column"]:
                    columns.add_column(dataset, typed["new_column"], actor=actor)
                if "name" in form.changed_data:
                    rename_dataset(dataset, typed["name"], actor=actor)
                self.message_user(request, f"Saved {dataset}.")
                return redirect("admin:datasets_dataset_changelist")
        return self.form_page(request, f"Change {dataset}", form)

    @admin.action(description="Save the edits as a version")
    def save_version(self, request: HttpRequest, datasets: QuerySet[Dataset]) -> None:
        for dataset in datasets:
            with refusals_as_messages(request):
                self.message_user(request, f"Saved {cut_version(dataset, actor=self.actor(request, dataset.project))}.")

    @admin.action(description="Archive")
    def archive(self, request: HttpRequest, datasets: QuerySet[Dataset], archived: bool = True) -> None:
        for dataset in datasets:
            archive_dataset(dataset, archived, actor=self.actor(request, dataset.project))

    @admin.action(description="Unarchive")
    def unarchive(self, request: HttpRequest, datasets: QuerySet[Dataset]) -> None:
        self.archive(request, datasets, archived=False)


@admin.register(Snapshot)
class SnapshotAdmin(ProjectRecords):
    project_path = "dataset__project"
    list_display = ["__str__", "name", "row_count", "author_name", "created_at"]
    list_select_related = ["dataset"]
    ordering = ["-pk"]


@admin.register(Upload)
class UploadAdmin(ProjectRecords):
    list_display = ["filename", "name", "status", "created_at"]
    ordering = ["-created_at"]
