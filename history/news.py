"""What people may want to be told of. The app that tells them lies above those where it happens, and listens here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class News:
    project_id: int
    event: str  # such as `experiment.finished`
    title: str
    text: str
    path: str  # of the page with the rest
    data: dict[str, Any] = field(default_factory=dict)


LISTENERS: list[Callable[[News], object]] = []


def tell(news: News) -> None:
    """Inside the transaction of the event, so that the two stand or fall together."""
    for listener in LISTENERS:
        listener(news)
