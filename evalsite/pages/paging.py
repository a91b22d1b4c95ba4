from dataclasses import dataclass
from typing import Self

from django.http import QueryDict


@dataclass(frozen=True)
class Window:
    """The part of a list that a page shows, for `<c-pager>`. The page's number is kept in the URL."""

    number: int
    size: int
    total: int
    query: QueryDict
    parameter: str = "page"

    @classmethod
    def of(cls, total: int, query: QueryDict, size: int = 50, parameter: str = "page") -> Self:
        asked = query.get(parameter, "")[:12]
        number = int(asked) if asked.isdecimal() else 1
        return cls(max(1, min(number, -(-total // size))), size, total, query, parameter)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def stop(self) -> int:
        return min(self.start + self.size, self.total)

    @property
    def slice(self) -> slice:
        return slice(self.start, self.stop)

    @property
    def links(self) -> list[tuple[str, str, str | None]]:
        """Label, icon and address of the first, previous, next and last page. No address means that we are there."""
        last = -(-self.total // self.size)
        targets = [
            ("First page", "chevrons-left", 1),
            ("Previous page", "chevron-left", max(1, self.number - 1)),
            ("Next page", "chevron-right", min(last, self.number + 1)),
            ("Last page", "chevrons-right", last),
        ]
        return [(label, icon, None if to == self.number else self._address(to)) for label, icon, to in targets]

    def _address(self, number: int) -> str:
        query = self.query.copy()
        query[self.parameter] = str(number)
        return f"?{query.urlencode()}"
