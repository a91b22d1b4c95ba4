"""The fields that a filter can ask about, and one condition on one of them."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple, Self

from django.db.models import F, FloatField, Func, Q, TextField, Value
from django.db.models.lookups import Exact, GreaterThanOrEqual, IContains, LessThan
from django.utils import timezone

from history.fields import as_text
from history.storable import storable
from traces.spans import Kind, Level
from traces.terms import has_terms, is_tagged, key_tag, tag

MAX_LENGTH = 1000

OPS = {
    "is": "is",
    "is_not": "is not",
    "contains": "contains",
    "at_least": "is at least",
    "below": "is below",
    "since": "is since",
    "before": "is before",
    "present": "is set",
    "absent": "is not set",
}
LOOKUPS: dict[str, Any] = {
    **{"is": Exact, "is_not": Exact, "contains": IContains},
    **{"at_least": GreaterThanOrEqual, "below": LessThan, "since": GreaterThanOrEqual, "before": LessThan},
}
CHOICE = ("is", "is_not")
TEXT = (*CHOICE, "contains", "present", "absent")
NUMBER = ("at_least", "below", "present", "absent")


class Field(NamedTuple):
    label: str
    column: str
    ops: tuple[str, ...]
    home: Level | None = None  # None if every level has its own
    choices: tuple[str, ...] = ()


FIELDS = {
    "agent": Field("Agent", "agent", TEXT, Level.RUN),
    "status": Field("Status", "errors", CHOICE, choices=("ok", "error")),
    "run_name": Field("Run name", "name", TEXT, Level.RUN),
    "span_name": Field("Span name", "name", TEXT, Level.SPAN),
    "kind": Field("Span kind", "kind", CHOICE, Level.SPAN, tuple(Kind.values)),
    "model": Field("Model", "model", TEXT, Level.SPAN),
    "provider": Field("Provider", "provider", TEXT, Level.SPAN),
    "attribute": Field("Attribute", "attributes", (*TEXT, "at_least", "below"), Level.SPAN),
    "conversation": Field("Conversation", "conversation__name", TEXT, Level.RUN),
    "user": Field("User", "user", TEXT, Level.RUN),
    "eval": Field("Eval result", "", CHOICE, choices=("passed", "failed", "skipped", "errored", "waiting")),
    "duration_ms": Field("Duration (ms)", "duration_ms", ("at_least", "below")),
    "tokens": Field("Tokens", "tokens", NUMBER),
    "cost": Field("Cost ($)", "cost", NUMBER),
    "time": Field("Time", "started_at", ("since", "before")),
}
# The fields that take a `key`, and what to say if it is missing.
KEYED = {"attribute": "Name the attribute, as in deployment.environment.", "eval": "Name the eval."}


@dataclass(frozen=True)
class Condition:
    field: str
    op: str
    value: Any = None
    key: str = ""  # an attribute's or an eval's name

    @classmethod
    def from_json(cls, data: Any) -> Self:
        if not isinstance(data, dict) or set(data) - {"field", "op", "value", "key"}:
            raise ValueError("A condition is an object with field, op, value and, for an attribute or eval, key.")
        data = storable(data)[0]
        name, op = as_text(data.get("field")), as_text(data.get("op", "is"))
        if name not in FIELDS:
            raise ValueError(f"There is no field “{name[:60]}”. There are: {', '.join(FIELDS)}.")
        field = FIELDS[name]
        if op not in field.ops:
            raise ValueError(f"{field.label} takes these comparisons: {', '.join(field.ops)}.")
        key = data.get("key") if name in KEYED else ""
        if name in KEYED and not (key and isinstance(key, str) and len(key) <= MAX_LENGTH):
            raise ValueError(KEYED[name])
        return cls(name, op, _value(field, op, data.get("value")) if op in LOOKUPS else None, key or "")

    def to_json(self) -> dict[str, Any]:
        value = self.value.isoformat() if isinstance(self.value, datetime) else self.value
        data = {"field": self.field, "key": self.key or None, "op": self.op, "value": value}
        return {name: part for name, part in data.items() if part is not None}

    def __str__(self) -> str:
        value = f"{timezone.localtime(self.value):%Y-%m-%d %H:%M %Z}" if self.field == "time" else self.value
        return f"{self.key or FIELDS[self.field].label} {OPS[self.op]} {'' if value is None else value}".strip()

    @property
    def home(self) -> Level | None:
        return FIELDS[self.field].home

    @property
    def negated(self) -> bool:
        return self.op in ("is_not", "absent")

    def test(self, level: Level) -> Q:
        """On the rows of its home level. For a negated condition, this is what they must not meet."""
        test = self._comparison()
        if self.op == "is" and level == Level.SPAN and self.field != "status" and is_tagged(self.value):
            return test & has_terms(tag(self.key or f" {FIELDS[self.field].column}", self.value))
        return test & has_terms(key_tag(self.key)) if self.key else test

    def _comparison(self) -> Q:
        column, lookup = FIELDS[self.field].column, LOOKUPS.get(self.op)
        if self.field == "status":
            return Q(errors=0) if self.value == "ok" else Q(errors__gt=0)
        if self.key:
            return Q(lookup(self._attribute(), self.value)) if lookup else Q(attributes__has_key=self.key)
        if lookup:
            return Q((f"{column}__{lookup.lookup_name}", self.value))
        return Q((f"{column}__gt", "") if FIELDS[self.field].ops == TEXT else (f"{column}__isnull", False))

    def _attribute(self) -> Func:
        if isinstance(self.value, str):
            text = "coalesce(jsonb_extract_path_text(%(expressions)s), '')"  # the negation of a null is null too
            return Func(F("attributes"), Value(self.key), template=text, output_field=TextField())
        number = "jsonb_path_query_first(jsonb_extract_path(%(expressions)s), '$.double()', silent => true)::float8"
        return Func(F("attributes"), Value(self.key), template=number, output_field=FloatField())


def _value(field: Field, op: str, given: Any) -> Any:
    text = "" if given is None else as_text(given)
    if not 0 < len(text) <= MAX_LENGTH:
        raise ValueError(f"{field.label} needs a value, of up to {MAX_LENGTH:,} characters.")
    if op in ("at_least", "below"):
        with suppress(ValueError):
            if abs(number := float(text)) < 10**15:
                return int(number) if number.is_integer() else number
        raise ValueError(f"{field.label} needs a number, and “{text[:60]}” is not one that it can take.")
    if op in ("since", "before"):
        with suppress(ValueError):
            if 1970 <= (moment := datetime.fromisoformat(text)).year < 9999:
                return (moment if moment.tzinfo else timezone.make_aware(moment)).astimezone(UTC)
        raise ValueError(f"“{text[:60]}” is not a time. Write it like 2026-03-02 or 2026-03-02T01:30.")
    if field.choices and text.lower() not in field.choices:
        raise ValueError(f"{field.label} is one of: {', '.join(field.choices)}.")
    return text.lower() if field.choices else text
