"""The list of datasets, and a dataset's name and columns."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Role
from datasets.actions import columns
from datasets.actions.datasets import archive_dataset, create_dataset, rename_dataset
from datasets.files.sheet import names_in
from datasets.models.dataset import ColumnRole
from datasets.views.lookup import find_dataset
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on
from evalsite.pages.paging import Window
from media.references import AUDIO, IMAGE


class NewDatasetForm(forms.Form):
    name = forms.CharField(max_length=120, widget=forms.TextInput({"autofocus": True}))
    columns = forms.CharField(initial="input", help_text="Their names, with commas. Expected is always there.")


@member(Role.VIEWER)
def dataset_list(request: MemberRequest) -> HttpResponse:
    archived = "archived" in request.GET
    datasets = request.actor.project.dataset_set.filter(archived_at__isnull=not archived)
    window = Window.of(datasets.count(), request.GET)
    context = {"datasets": datasets[window.slice], "window": window, "archived": archived}
    return render(request, "datasets/list.html", context)


@member(Role.EDITOR)
def new_dataset(request: MemberRequest) -> HttpResponse:
    form = NewDatasetForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            names = names_in(form.cleaned_data["columns"])
            return redirect(create_dataset(form.cleaned_data["name"], names, actor=request.actor))
    return render(request, "datasets/new.html", {"form": form})


@member(Role.EDITOR)
def settings(request: MemberRequest, pk: UUID) -> HttpResponse:
    """Each of its small forms posts here, and says in `do` what it is for."""
    dataset, actor, posted = find_dataset(request, pk), request.actor, request.POST
    if request.method == "POST":
        name, column = posted.get("name", ""), posted.get("column", "")
        role: ColumnRole = "metadata" if posted.get("role") == "metadata" else "input"
        media = {"audio": AUDIO, "image": IMAGE}.get(posted.get("media", ""))
        with refusals_as_messages(request), transaction.atomic():
            match posted.get("do"):
                case "rename":
                    rename_dataset(dataset, name, actor=actor)
                case "archive" | "unarchive" as wish:
                    archive_dataset(dataset, wish == "archive", actor=actor)
                case "add":
                    columns.add_column(dataset, name, role, media, actor=actor)
                case "change":
                    columns.set_media(dataset, column, media, actor=actor)
                    columns.change_column(dataset, column, name, role, actor=actor)
                case "remove":
                    columns.remove_column(dataset, column, actor=actor)
            messages.success(request, "Saved.")
            return redirect(request.path)
        dataset = find_dataset(request, pk)
    return render(request, "datasets/settings.html", {"dataset": dataset, "posted": posted, "tab": "settings"})
