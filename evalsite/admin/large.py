"""Lists of records that come by the million, where counting them all, or skipping to a late page, takes too long."""

from functools import cached_property
from typing import Any

from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from evalsite.admin.records import ProjectRecords

STRETCH = 5000
OLDER = "id__lt"


class Stretch(Paginator[Any]):
    """Pages through the first records only. Their ids are read once, and give both the count and the page."""

    @cached_property
    def ids(self) -> list[int]:
        records: Any = self.object_list
        return list(records.values_list("pk", flat=True)[: STRETCH + 1])

    @cached_property
    def count(self) -> int:
        return min(len(self.ids), STRETCH)

    def page(self, number: int | str) -> Page[Any]:
        number = self.validate_number(number)
        records: Any = self.object_list
        return Page(records.filter(pk__in=self.ids[(number - 1) * self.per_page :][: self.per_page]), number, self)


class StretchList(ChangeList):
    paginator: Stretch

    def get_ordering(self, request: HttpRequest, queryset: Any) -> list[Any]:
        return ["-id"]  # whatever the address asks for: the stretches follow each other by id

    @property
    def older(self) -> str | None:
        """The address of the next stretch, if there is one."""
        ids = self.paginator.ids
        return self.get_query_string({OLDER: ids[STRETCH - 1]}, [PAGE_VAR]) if len(ids) > STRETCH else None


class LargeRecords(ProjectRecords):
    """Newest first, a stretch at a time, with a link to the next."""

    sortable_by = ()
    paginator = Stretch
    change_list_template = "admin/large_list.html"

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return StretchList

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup == OLDER or super().lookup_allowed(lookup, value, request)
