"""Tags and filters that every template has. An unknown figure is shown as a dash, never as zero."""

from datetime import datetime
from functools import cache
from typing import Any
from unicodedata import east_asian_width

from django import template
from django.urls import reverse
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe
from lucide.templatetags.lucide import lucide

from datasets.models import Row, Table
from datasets.values import glimpse, is_chat, readable, spelled_calls
from evalsite.admin.formats.en.formats import DATETIME_FORMAT
from experiments.naming import spelled_setting
from history.fields import as_text
from history.figures import percentage
from media import references
from providers.formats.reading import object_of

UNKNOWN = "–"

register = template.Library()
register.filter("as_text", as_text)
register.filter("glimpse", glimpse)
register.filter("is_chat", is_chat)
register.filter("media", references.parse)
register.filter("readable", readable)
register.filter("spelled_calls", spelled_calls)
register.filter("spelled_setting", spelled_setting)


@register.filter
def illustrated(content: Any) -> list[str]:
    """A message's content as texts and references, or nothing if it names no stored image."""
    if not references.within(as_text(content)):
        return []
    parts = [object_of(part) for part in content] if isinstance(content, list) else [{"text": content}]
    texts = (part.get("text") or object_of(part.get("image_url")).get("url") or part for part in parts)
    return [piece for text in texts for piece in references.pieces(as_text(text))]


@register.filter
def media_within(value: Any) -> list[str]:
    return [str(reference) for reference in references.within(as_text(value))]


@register.filter
def is_wide(text: str) -> bool:
    """Whether a table's cell needs more than the least room. A Japanese letter takes that of two Latin ones."""
    return sum(2 if east_asian_width(letter) == "W" else 1 for letter in text[:41]) > 40


@register.filter
def cells_of(table: Table, row: Row) -> list[tuple[str, Any]]:
    return list(table.by_name(row.values).items())


@register.simple_tag(takes_context=True)
def page(context: template.Context, name: str, *arguments: Any) -> str:
    """`{% url %}` for a page of the current project."""
    return reverse(name, args=[context["actor"].project.slug, *arguments])


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return mark_safe(lucide(name, size=16, **{"class": "icon", "aria-hidden": "true"}))


@register.filter
def short_id(value: object) -> str:
    return str(value)[:8]


@register.filter
def percent(fraction: float | None) -> str:
    return UNKNOWN if fraction is None else percentage(fraction)


@register.filter
def score(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:.2f}"


@register.filter
def money(dollars: float | None) -> str:
    if dollars is None:
        return UNKNOWN
    if dollars == 0 or dollars >= 0.1:
        return f"${dollars:,.2f}"
    return f"${dollars:.4f}" if dollars >= 0.001 else f"${dollars:.6f}" if dollars >= 1e-6 else "<$0.000001"


@register.filter
def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return UNKNOWN
    if milliseconds < 1000:
        return f"{milliseconds:.0f} ms"
    return f"{milliseconds / 1000:.1f} s" if milliseconds < 120_000 else f"{milliseconds / 60_000:.0f} min"


@register.filter
def when(moment: datetime | None) -> str:
    """A time in the reader's zone, with the zone named."""
    if moment is None:
        return UNKNOWN
    local = timezone.localtime(moment)
    return format_html('<time datetime="{}">{}</time>', local.isoformat(), dateformat.format(local, DATETIME_FORMAT))
