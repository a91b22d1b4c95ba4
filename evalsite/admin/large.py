"""Lists of records that come by the 100,000, where counting and then skipping to a late page takes too long."""

from functools import cached_property
from typing import Any

from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.core.paginator import Page, Paginator
from django.http import HttpRequest

from evalsite.admin.records import ProjectRecords
from history.packing import numbers_of

STRETCH = 5000
OLDER = "id__lt"


class ByIds(Paginator[Any]):
    """The list is read once, for its ids, which give both the count and any page."""

    object_list: Any

    @cached_property
    def ids(self) -> Any:
        return numbers_of(self.object_list)

    @cached_property
    def count(self) -> int:
        return len(self.ids)

    def page(self, number: int | str) -> Page[Any]:
        number = self.validate_number(number)
        ids = self.ids[(number - 1) * self.per_page :][: self.per_page]
        return Page(self.object_list.filter(pk__in=ids.tolist()), number, self)


class ListByIds(ChangeList):
    paginator: ByIds

    def get_results(self, request: HttpRequest) -> None:
        super().get_results(request)
        if not self.multi_page:  # Django would search a second time
            self.result_list = self.paginator.page(1).object_list


class Stretch(ByIds):
    @cached_property
    def ids(self) -> Any:
        """With one more, if there is one."""
        return numbers_of(self.object_list[: STRETCH + 1])

    @cached_property
    def count(self) -> int:
        return min(len(self.ids), STRETCH)


class StretchList(ListByIds):
    def get_ordering(self, request: HttpRequest, queryset: Any) -> list[Any]:
        return ["-id"]  # whatever the address asks for: the stretches follow each other by id

    @property
    def older(self) -> str | None:
        """The address of the next stretch, if there is one."""
        ids = self.paginator.ids
        return self.get_query_string({OLDER: ids[STRETCH - 1]}, [PAGE_VAR]) if len(ids) > STRETCH else None


class LargeRecords(ProjectRecords):
    """Those that have no bound: newest first, a stretch at a time, with a link to the next."""

    sortable_by = ()
    paginator = Stretch
    change_list_template = "admin/large_list.html"

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return StretchList

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        return lookup == OLDER or super().lookup_allowed(lookup, value, request)
