"""Names that read as a history: the series, what is under test, and when."""

from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from itertools import chain, count
from typing import Any

from django.utils.text import slugify

from experiments.models import Column
from history.fields import as_text
from providers.formats.reading import object_of, objects_of, text_of


def experiment_name(series: str, columns: Sequence[Column], moment: datetime) -> str:
    prompts = dict.fromkeys(column.subject for column in columns if column.subject)
    subjects = list(prompts or dict.fromkeys(column.model.rpartition("/")[2] or column.label for column in columns))
    under_test = " vs ".join(subjects) if len(subjects) <= 2 else f"{subjects[0]} and {len(subjects) - 1} more"
    parts = [_slug(series)[:60], _slug(under_test)[:100], f"{moment.astimezone(UTC):%Y-%m-%dT%H-%M-%SZ}"]
    return "-".join(filter(None, parts))


def column_labels(columns: Sequence[Column]) -> list[str]:
    """Each column's model and prompt, the one that differs first, and whatever else tells it from the others."""
    wordings = list(dict.fromkeys((column.instructions, column.source) for column in columns))
    prompts_differ = len({column.model for column in columns}) == 1 < len({column.subject for column in columns})
    labels = []
    for column in columns:
        inline = f"prompt {wordings.index((column.instructions, column.source)) + 1}" if wordings[1:] else ""
        parts = [column.model, column.subject or inline]
        labels.append(" · ".join(filter(None, reversed(parts) if prompts_differ else parts)))
    traits = [
        {"provider": str(column.provider), "inputs": ", ".join(column.inputs)} | column.params for column in columns
    ]
    told_apart: list[str] = []
    for label, own in zip(labels, traits, strict=True):
        twins = [other for other, theirs in zip(traits, labels, strict=True) if theirs == label]
        differences = [
            f"{name} {spelled_setting(value)[:24]}"
            for name, value in own.items()
            if any(twin.get(name) != value for twin in twins)
        ]
        told_apart.append(free_name(" · ".join([label, *differences]), told_apart))
    return told_apart


def short_labels(columns: Sequence[Column]) -> list[str]:
    """Their labels without what all of them share, such as the one model behind two prompts."""
    parts = [column.label.split(" · ") for column in columns]
    return [" · ".join(part for part in own if not all(part in other for other in parts)) or own[0] for own in parts]


def free_name(name: str, taken: Collection[str], numbered: str = "{} ({})") -> str:
    """The name, with the lowest number that it needs to differ from those that are taken."""
    return next(one for one in chain([name], (numbered.format(name, n) for n in count(2))) if one not in taken)


def spelled_setting(value: Any) -> str:
    """A parameter's value in words. Tools go by their names."""
    tools = objects_of(value)
    names = [text_of(object_of(tool.get("function")).get("name") or tool.get("type")) for tool in tools]
    return ", ".join(names) if names and all(names) else as_text(value)


def _slug(text: str) -> str:
    return slugify(text.replace(".", "-").replace(":", "-"), allow_unicode=True)
