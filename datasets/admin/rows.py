from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import Truncator

from datasets.actions import rows
from datasets.admin.workplace import Workplace
from datasets.models import Dataset, Row
from datasets.selection import SHOWS, Selection, ids_of, says, tags_in
from datasets.values import glimpse
from datasets.views.forms import BulkForm, RowForm, revisions_in
from datasets.views.lookup import or_404
from evalsite.admin.large import ByIds, ListByIds
from evalsite.pages.forms import refusals_on


class RowFilter(admin.SimpleListFilter):
    """Offers the choices of one part of a `Selection`, which `RowAdmin.get_queryset` applies as a whole."""

    def queryset(self, request: HttpRequest, queryset: QuerySet[Row]) -> QuerySet[Row]:
        return queryset


class DatasetFilter(RowFilter):
    title = parameter_name = "dataset"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return list(model_admin.datasets(request).filter(archived_at=None).values_list("pk", "name"))


class ShowFilter(RowFilter):
    title, parameter_name = "kind of row", "show"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [pair for pair in SHOWS.items() if pair[0]] if "dataset" in request.GET else []


class TagFilter(RowFilter):
    title = parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(tag, tag) for tag in tags_in(dataset)] if (dataset := model_admin.chosen(request)) else []


@admin.register(Row)
class RowAdmin(Workplace):
    """Only the working rows. An edit replaces a Row, so addresses name the scenario."""

    project_path = "dataset__project"
    list_display = ["row", "content", "label", "tagged", "dataset"]
    list_display_links = None
    list_select_related = ()
    search_fields = ["values"]
    ordering = ["dataset_id", "rank"]
    sortable_by = ()
    paginator = ByIds
    actions = ["edit_rows", "delete_rows"]

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ListByIds]:
        return ListByIds

    def chosen(self, request: HttpRequest) -> Dataset | None:
        with or_404():
            return get_object_or_404(self.datasets(request), pk=pk) if (pk := request.GET.get("dataset")) else None

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [DatasetFilter, ShowFilter, TagFilter]

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup in ("dataset", "show", "tag")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Row]:
        if dataset := self.chosen(request):
            show = request.GET.get("show", "")
            found = Selection(tag=request.GET.get("tag", ""), show=show * (show in SHOWS)).of(dataset)
        else:
            found = Row.objects.current().filter(dataset__in=list(self.datasets(request).values_list("pk", flat=True)))
        return found.order_by(*self.ordering).prefetch_related("dataset")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> tuple[QuerySet[Row], bool]:
        return queryset.filter(says(search_term)) if search_term else queryset, False

    def row(self, row: Row) -> str:
        return format_html(
            '<a href="{}">{}</a>', reverse("admin:datasets_row_change", args=[row.scenario]), row.scenario
        )

    def content(self, row: Row) -> str:
        return Truncator(" · ".join(map(glimpse, row.dataset.by_name(row.values).values()))).chars(160)

    @admin.display(description="Expected")
    def label(self, row: Row) -> str | None:
        return None if row.expected is None else Truncator(glimpse(row.expected)).chars(100)

    @admin.display(description="Tags")
    def tagged(self, row: Row) -> str:
        return ", ".join(row.tags)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not (dataset := self.chosen(request)):
            choice = forms.Form()
            choice.fields["dataset"] = forms.ModelChoiceField(self.datasets(request).filter(archived_at=None))
            return self.form_page(request, "Add a row", choice, method="get", button="Next")
        form = RowForm(request.POST or None, dataset, Row(values={}))
        if form.is_valid():
            with refusals_on(form):
                rows.add_rows(dataset, [form.change()], actor=self.actor(request, dataset.project))
                return self._done(request, dataset, "Added the row.")
        return self.form_page(request, f"Add a row to {dataset}", form)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        with or_404():
            row = get_object_or_404(Row.objects.current(), dataset__in=self.datasets(request), scenario=int(object_id))
        dataset = row.dataset
        form, actor = RowForm(request.POST or None, dataset, row), self.actor(request, dataset.project)
        if form.is_valid():
            with refusals_on(form):
                rows.edit_row(dataset, row.scenario, form.revision, form.change(), actor=actor)
                return self._done(request, dataset, "Saved the row.")
        title = f"Change row {row.scenario} of {dataset}"
        return self.form_page(request, title, form, row=row, table=dataset, actor=actor)

    def response_action(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse | None:
        with or_404():  # Django looks the ticks up without checking them
            revisions_in(request.POST.getlist("_selected_action"))
        return super().response_action(request, *args, **kwargs)

    @admin.action(description="Tag or edit the selected rows")
    def edit_rows(self, request: HttpRequest, chosen: QuerySet[Row], delete: bool = False) -> HttpResponse | None:
        dataset, *others = self.datasets(request).filter(pk__in=chosen.values("dataset").order_by()) or [None]
        if dataset is None or others:
            self.message_user(request, "Select rows of one dataset, as they are now.", "error")
            return None
        # The ticks themselves are passed on, so that a row changed since is refused and not quietly left out.
        ticked = revisions_in(request.POST.getlist("_selected_action"))
        ids = ids_of(chosen) if request.POST.get("select_across") == "1" else ticked
        data = request.POST if "confirmed" in request.POST else None
        form = forms.Form(data) if delete else BulkForm(data, dataset)
        if form.is_valid():
            with refusals_on(form):
                actor = self.actor(request, dataset.project)
                if isinstance(form, BulkForm):
                    count = rows.edit_rows(dataset, ids, form.change(), actor=actor)
                else:
                    count = rows.delete_rows(dataset, ids, actor=actor)
                self.message_user(request, f"Rows {'deleted' if delete else 'changed'}: {count:,}.")
                return None
        carried = [
            (name, value)
            for name in ("action", "select_across", "_selected_action")
            for value in request.POST.getlist(name)
        ]
        verb = "Delete" if delete else "Edit"
        title = f"{verb} {len(ids):,} of the rows of {dataset}"
        return self.form_page(request, title, form, carried=[*carried, ("confirmed", "yes")], button=verb)

    @admin.action(description="Delete the selected rows")
    def delete_rows(self, request: HttpRequest, chosen: QuerySet[Row]) -> HttpResponse | None:
        return self.edit_rows(request, chosen, delete=True)

    def _done(self, request: HttpRequest, dataset: Dataset, message: str) -> HttpResponse:
        self.message_user(request, message)
        return redirect(reverse("admin:datasets_row_changelist", query={"dataset": dataset.pk}))
