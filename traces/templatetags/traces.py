"""Links to traces, for the pages of other apps."""

from django import template

from traces.models import Source
from traces.spans import trace_id

register = template.Library()
register.filter(trace_id)


@register.simple_tag
def source_of(scenario: int) -> Source | None:
    return Source.objects.filter(scenario=scenario).first()
