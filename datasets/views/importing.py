"""Importing from a page: choose a file, check what was understood of it, and follow the import."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from accounts.models import name_or_id
from accounts.roles import Role
from datasets.actions.importing import preview
from datasets.actions.uploads import content_of, stage, start_import
from datasets.examples import LAST_TURN, Options, ends_in_answer
from datasets.files.delimited import SEPARATORS
from datasets.files.reading import check_size, read
from datasets.files.sheet import Sheet, names_in
from datasets.models import Dataset, Upload
from datasets.values import cell_of
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from media import references
from media.actions import keep

SHOWN_ROWS = 8
LIKELY_LABELS = (
    *("expected", "expected_output", "expected_answer", "expected_response", "ground_truth"),
    *("correct_answer", "right_answer", "ideal_answer", "reference_answer"),
    *("answer", "best_answer", "label", "target", "ideal"),
)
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

    def options(self, existing: Dataset | None) -> Options:
        asked: Any = self.data
        given = {name: value for name, value in self.cleaned_data.items() if value not in ("", None) and name != "name"}
        given["columns"] = names_in(given.get("columns", ""))
        roles = {name: asked[name] for name in ("expected", "key") if name in asked}
        if "metadata" in asked:
            roles["metadata"] = list(filter(None, asked.getlist("metadata")))
        if existing and not asked.get("seen", "").startswith(str(existing.pk)):
            # They were chosen before this dataset was named, so one that was left blank is the dataset's own.
            roles = {name: value for name, value in roles.items() if value}
        return Options(**given, **roles)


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
    if upload.status == Upload.Status.IMPORTING:
        return render(request, "datasets/importing.html", {"upload": upload})
    if request.htmx.target == "progress":
        return HttpResponseClientRefresh()
    if upload.dataset:
        messages.success(request, upload.outcome)
        return redirect(upload.dataset)
    form = OptionsForm(request.POST or request.GET)
    valid = form.is_valid()
    name = form.cleaned_data.get("name") or upload.name
    existing = request.actor.project.dataset_set.filter(name_or_id(name)).first()
    options = form.options(existing) if form.data or not upload.options else Options(**upload.options)
    seen = _state_of(existing)
    if request.method == "POST" and valid:
        if request.POST.get("seen", "") == seen:
            start_import(upload, name, options, actor=request.actor)
            return redirect(upload)
        messages.warning(request, f"Nothing was imported yet: “{name}” is not as the preview showed it. Check again.")
    problems = [f"{field.label}: {' '.join(map(str, field.errors))}" for field in form if field.errors]
    context = {"upload": upload, "name": name, "problems": problems, "separators": SEPARATORS, "encodings": ENCODINGS}
    context |= {"seen": seen, "columns": form.data.get("columns") or ", ".join(options.columns)}
    context |= _understood(request, upload, name, existing, options, problems)
    return render(request, "datasets/preview.html", context)


def _state_of(dataset: Dataset | None) -> str:
    """Differs once a row has been added, edited or deleted: each revision of a row has a higher id."""
    return f"{dataset.pk} {dataset.row_count} {dataset.rows.aggregate(last=Max('pk'))['last']}" if dataset else ""


def _understood(
    request: MemberRequest, upload: Upload, name: str, existing: Dataset | None, options: Options, problems: list[str]
) -> dict[str, Any]:
    sheet, plan, chat = Sheet(), None, False
    try:
        read(content_of(upload), upload.filename, options, sheet)
        chat = any(map(ends_in_answer, sheet.records))
        options = _fitted(options, sheet, guess=not (existing or chat or sheet.expected))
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
            ([cell_of(row.values.get(column, "")) for column in columns], row.expected)
            for row in plan.examples.rows[:SHOWN_ROWS]
        ]
        # So that the preview can play them. If the import never comes, they are swept like any unused upload.
        shown = references.within(str(context["lines"]))
        keep({file: read for file, read in sheet.media.items() if file.reference in shown}, actor=request.actor)
    return context


def _fitted(options: Options, sheet: Sheet, guess: bool) -> Options:
    """Another separator or sheet gives other columns, and the choices among the old ones then lapse."""
    there = {"", *map(str.casefold, sheet.columns)}  # the preview spells a column as the dataset does
    expected, key = (name if (name or "").casefold() in there else None for name in (options.expected, options.key))
    if expected is None and guess and len(sheet.columns) > 1:
        named = {column.lower().replace(" ", "_"): column for column in sheet.columns}
        expected = next((named[likely] for likely in LIKELY_LABELS if likely in named), None)
    metadata = options.metadata and [name for name in options.metadata if name.casefold() in there]
    return replace(options, expected=expected, key=key, metadata=metadata)
