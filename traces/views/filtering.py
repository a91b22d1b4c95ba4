"""A filter as a form. `<c-traces.conditions :form="…">` shows its conditions, in any form of any page."""

from itertools import zip_longest
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils import timezone

from traces.conditions import FIELDS, OPS
from traces.filters import MAX_CONDITIONS, Filter
from traces.spans import Level

PARTS = ("field", "key", "op", "value")


class FilterForm:
    """`filter` is None if what was typed is refused, and `error` then says why."""

    fields = FIELDS
    ops = OPS
    blank = {"field": "", "op": "is"}

    def __init__(self, level: Level, data: QueryDict) -> None:
        self.search = data.get("search", "")
        typed = zip_longest(*(data.getlist(part)[: MAX_CONDITIONS + 2] for part in PARTS), fillvalue="")
        self.rows = [dict(zip(PARTS, row, strict=True)) for row in typed if row[0]]
        self.filter: Filter | None = None
        self.error = ""
        try:
            self.filter = Filter.from_json({"level": level, "search": self.search, "conditions": self.rows})
        except ValidationError as error:
            self.error = " ".join(error.messages)

    @classmethod
    def showing(cls, stored: Filter) -> Self:
        return cls(stored.level, query_of(stored))


def query_of(wanted: Filter) -> QueryDict:
    """The filter as the parameters of a list's address."""
    query = QueryDict(mutable=True)
    if wanted.search:
        query["search"] = wanted.search
    for condition in wanted.conditions:
        data: dict[str, Any] = condition.to_json()
        if condition.field == "time":  # as the browser's control wants it: in the reader's zone, unnamed
            data["value"] = timezone.make_naive(condition.value).isoformat()
        for part in PARTS:
            query.appendlist(part, str(data.get(part, "")))
    return query
