"""Links to traces, for the pages of other apps."""

from typing import Any

from django import template

from traces.models import Source
from traces.reading import TRACE_ID

register = template.Library()


@register.filter
def trace_id(agent_run_id: Any) -> str:
    """The trace that an output's `agent_run_id` names, if it can name one. Some write it as a UUID."""
    digits = str(agent_run_id).replace("-", "").removeprefix("0x").lower()
    return digits if TRACE_ID.fullmatch(digits) else ""


@register.simple_tag
def source_of(scenario: int) -> Source | None:
    return Source.objects.filter(scenario=scenario).first()
