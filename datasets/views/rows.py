"""A dataset's rows: the table, one row, and what can be done to many at once."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from accounts.roles import Role
from datasets.actions import rows
from datasets.actions.erasure import erase_row
from datasets.exporting import export
from datasets.files.writing import DATASET_FORMATS, format_named
from datasets.models import Dataset, Row, Table
from datasets.selection import Selection, positions_of, sameness, tags_in
from datasets.values import cell_of
from datasets.views.forms import BulkForm, FilterForm, RowForm, revisions_in
from datasets.views.lookup import find_dataset, find_table, or_404
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.downloads import download
from evalsite.pages.forms import refusals_as_messages, refusals_on
from evalsite.pages.paging import Window
from history.packing import numbers_of

SHOWN_COLUMNS = 8


@member(Role.VIEWER)
def row_list(request: MemberRequest, pk: UUID) -> HttpResponse:
    dataset, filters = find_dataset(request, pk), FilterForm(request.GET)
    table = find_table(dataset, request.GET.get("version"))
    with or_404():
        selection = filters.selection()
        window, shown = _page(table, selection, request)
    positions = positions_of(table, shown) if selection else range(window.start, window.stop)
    fields = table.fields[:SHOWN_COLUMNS]
    context = {
        "dataset": dataset,
        "table": table,
        "editable": table is dataset and request.actor.role.includes(Role.EDITOR) and not dataset.archived_at,
        "filters": filters,
        "selection": selection,
        "bulk": BulkForm(None, dataset),
        "tags": [] if request.htmx else tags_in(table),  # a search leaves the filters as they are
        "tagged": any(row.tags for row in shown),
        "formats": DATASET_FORMATS,
        "window": window,
        "fields": fields,
        "lines": [
            (position + 1, row, [cell_of(row.values.get(field["key"], "")) for field in fields])
            for position, row in zip(positions, shown, strict=False)
        ],
        "tab": "rows",
    }
    return render(request, "datasets/rows.html", context)


def _page(table: Table, selection: Selection, request: MemberRequest) -> tuple[Window, list[Row]]:
    """The ids come first, and alone, so that the rows before the page are never read in full."""
    found = selection.of(table)
    if selection.show == "duplicates":
        found = found.order_by(sameness(table), "rank")
    ids: Any = numbers_of(found) if selection else found.values_list("pk", flat=True)
    window = Window.of(len(ids) if selection else table.row_count, request.GET)
    shown = list(map(int, ids[window.slice]))
    return window, list(map(Row.objects.in_bulk(shown).__getitem__, shown))


@member(Role.VIEWER)
def row_detail(request: MemberRequest, pk: UUID, scenario: int) -> HttpResponse:
    dataset = find_dataset(request, pk)
    table = find_table(dataset, request.GET.get("version"))
    if request.method == "POST" and not table.rows.filter(scenario=scenario).exists():
        request.actor.require(Role.EDITOR)
        typed = _row_form(request, dataset, Row(values={}))
        typed.add_error(None, "Someone deleted this row after you opened it. Saving adds what you typed as a new row.")
        return render(request, "datasets/row.html", {"dataset": dataset, "table": dataset, "form": typed})
    with or_404():
        row = table.row(scenario)
    context: dict[str, Any] = {"dataset": dataset, "table": table, "row": row}
    if request.method == "POST" or (table is dataset and request.actor.can["editor"] and not dataset.archived_at):
        request.actor.require(Role.EDITOR)
        form = context["form"] = _row_form(request, dataset, row)
        if form.is_valid():
            with refusals_on(form):
                rows.edit_row(dataset, scenario, form.revision, form.change(), actor=request.actor)
                return _back(request, dataset, "Saved the row.")
    return render(request, "datasets/row.html", context)


@member(Role.EDITOR)
def new_row(request: MemberRequest, pk: UUID) -> HttpResponse:
    dataset = find_dataset(request, pk)
    form = _row_form(request, dataset, Row(values={}))
    if form.is_valid():
        with refusals_on(form):
            rows.add_rows(dataset, [form.change()], actor=request.actor)
            messages.success(request, f"Added row {dataset.row_count:,}.")
            return redirect(request.path if "another" in request.POST else f"{dataset.get_absolute_url()}?page=9999999")
    return render(request, "datasets/row.html", {"dataset": dataset, "table": dataset, "form": form})


@member(Role.EDITOR)
@require_POST
def change_rows(request: MemberRequest, pk: UUID) -> HttpResponse:
    """Acts on the ticked rows or, with `all`, on every row that the filters in the address find."""
    dataset = find_dataset(request, pk)
    with refusals_as_messages(request):
        ticked = revisions_in(request.POST.getlist("revisions"))
        chosen = FilterForm(request.GET).selection() if "all" in request.POST else ticked
        if "delete" in request.POST:
            count = rows.delete_rows(dataset, chosen, actor=request.actor)
            return _back(request, dataset, f"Deleted {count:,} row{pluralize(count)}. Earlier versions keep theirs.")
        form = BulkForm(request.POST, dataset)
        if not form.is_valid():
            raise ValidationError("Choose what to do to the rows.")
        count = rows.edit_rows(dataset, chosen, form.change(), actor=request.actor)
        return _back(request, dataset, f"Changed {count:,} row{pluralize(count)}.")
    return _back(request, dataset)


@member(Role.ADMIN)
@require_POST
def erase(request: MemberRequest, pk: UUID, scenario: int) -> HttpResponse:
    dataset = find_dataset(request, pk)
    with refusals_as_messages(request):
        erase_row(dataset, scenario, actor=request.actor)
        messages.success(request, "Erased the row from every version and every result.")
    return redirect(dataset)


@member(Role.VIEWER)
def export_rows(request: MemberRequest, pk: UUID) -> HttpResponseBase:
    dataset = find_dataset(request, pk)
    table = find_table(dataset, request.GET.get("version"))
    with refusals_as_messages(request):
        form, selection = (
            format_named(request.GET.get("format", ""), DATASET_FORMATS),
            FilterForm(request.GET).selection(),
        )
        return download(str(table), form, export(dataset, table, selection.of(table), form))
    return redirect(dataset)


def _row_form(request: MemberRequest, dataset: Dataset, row: Row) -> RowForm:
    form = RowForm(request.POST.copy() or None, dataset, row, lists_chats=True)
    form.take_files(request.FILES, request.actor)
    return form


def _back(request: MemberRequest, dataset: Dataset, done: str = "") -> HttpResponse:
    """To the table, with the filters and page that it had."""
    if done:
        messages.success(request, done)
    return redirect(f"{dataset.get_absolute_url()}?{request.GET.urlencode()}")
