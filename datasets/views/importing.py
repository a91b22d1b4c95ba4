"""Importing from a page: choose a file, check what was understood of it, and follow the import."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role
from datasets.actions.importing import preview
from datasets.actions.uploads import content_of, stage, start_import
from datasets.examples import LAST_TURN, Options, ends_in_answer
from datasets.files.delimited import SEPARATORS
from datasets.files.reading import check_size, read
from datasets.files.sheet import Sheet, names_in
from datasets.models import Dataset, Upload
from datasets.values import glimpse
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on

SHOWN_ROWS = 8
LIKELY_LABELS = ("expected", "expected_output", "ground_truth", "answer", "best_answer", "label", "target", "ideal")
ENCODINGS = ("utf-8", "utf-16", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "shift_jis", "gb18030")


class FileForm(forms.Form):
    file = forms.FileField()


class OptionsForm(forms.Form):
    """Filled from the address, where the preview keeps its choices. What is absent is worked out from the file."""

    name = forms.CharField(required=False, max_length=120)
    mode = forms.ChoiceField(required=False, choices={"append": "", "replace": ""})
    encoding = forms.CharField(required=False, max_length=40)
    separator = forms.ChoiceField(required=False, choices=SEPARATORS)
    sheet = forms.CharField(required=False, strip=False)
    header_row = forms.IntegerField(required=False, min_value=0)
    columns = forms.CharField(required=False)

    def options(self) -> Options:
        asked: Any = self.data
        given = {name: value for name, value in self.cleaned_data.items() if value not in ("", None) and name != "name"}
        given["columns"] = names_in(given.get("columns", ""))
        if "expected" in asked:
            given |= {"expected": asked["expected"], "key": asked.get("key", ""), "metadata": asked.getlist("metadata")}
        return Options(**given)


@member(Role.EDITOR)
def choose_file(request: MemberRequest) -> HttpResponse:
    form = FileForm(request.POST or None, request.FILES or None)
    dataset = None
    with suppress(ValidationError):
        dataset = Dataset.find(request.actor.project, request.GET.get("dataset", ""))
    if form.is_valid():
        with refusals_on(form):
            file = form.cleaned_data["file"]
            check_size(file.size)
            return redirect(stage(file.read(), file.name, dataset.name if dataset else "", actor=request.actor))
    return render(request, "datasets/import.html", {"form": form, "dataset": dataset})


@member(Role.EDITOR)
def upload_page(request: MemberRequest, pk: UUID) -> HttpResponse:
    upload = get_object_or_404(Upload, project=request.actor.project, pk=pk)
    was_waiting = upload.status == Upload.Status.IMPORTING
    form = OptionsForm(request.POST or request.GET)
    valid = form.is_valid()
    name = form.cleaned_data.get("name") or upload.name
    if request.method == "POST" and valid:
        start_import(upload, name, form.options(), actor=request.actor)
    if upload.status == Upload.Status.IMPORTING:
        return render(request, "datasets/importing.html", {"upload": upload})
    if request.htmx.target == "progress" and not was_waiting:
        return HttpResponseClientRefresh()
    if upload.dataset:
        messages.success(request, upload.outcome)
        return redirect(upload.dataset)
    options = form.options() if form.data or not upload.options else Options(**upload.options)
    problems = [f"{field.label}: {' '.join(map(str, field.errors))}" for field in form if field.errors]
    context = {"upload": upload, "name": name, "problems": problems, "separators": SEPARATORS, "encodings": ENCODINGS}
    return render(request, "datasets/preview.html", context | _understood(request, upload, name, options, problems))


def _understood(
    request: MemberRequest, upload: Upload, name: str, options: Options, problems: list[str]
) -> dict[str, Any]:
    existing = request.actor.project.dataset_set.filter(name=name).first()
    sheet, plan, chat = Sheet(), None, False
    try:
        read(content_of(upload), upload.filename, options, sheet)
        chat = any(map(ends_in_answer, sheet.records))
        options = _fitted(options, sheet, guess=not (existing or chat))
        plan = preview(sheet, name, options, actor=request.actor)
    except ValidationError as error:
        problems += error.messages
    expected, key = (plan.examples.expected, plan.examples.key) if plan else (options.expected, options.key)
    context = {"sheet": sheet, "options": options, "existing": existing, "plan": plan, "expected": expected, "key": key}
    context["labels"] = [
        (one, "The last assistant turn" if chat and one == LAST_TURN else one) for one in sheet.columns
    ]
    if plan:
        columns = plan.examples.columns
        context["fields"] = [plan.dataset.field(column) for column in columns]
        context["lines"] = [
            ([glimpse(row.values.get(column, "")) for column in columns], row.expected)
            for row in plan.examples.rows[:SHOWN_ROWS]
        ]
    return context


def _fitted(options: Options, sheet: Sheet, guess: bool) -> Options:
    """Another separator or sheet gives other columns, and the choices among the old ones then lapse."""
    expected, key = (name if name in ("", *sheet.columns) else None for name in (options.expected, options.key))
    if expected is None and guess and len(sheet.columns) > 1:
        named = {column.lower().replace(" ", "_"): column for column in sheet.columns}
        expected = next((named[likely] for likely in LIKELY_LABELS if likely in named), None)
    metadata = options.metadata and [name for name in options.metadata if name in sheet.columns]
    return replace(options, expected=expected, key=key, metadata=metadata)
