from typing import Any, NamedTuple

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.models import name_or_id
from accounts.roles import Role
from datasets.values import is_chat
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window
from experiments.models import Experiment
from history.fields import as_text
from traces.listeners import Score, newest, scores_of
from traces.listing import light
from traces.models import Conversation, Run, Span
from traces.spans import Kind, Level, Outline
from traces.summary import tree
from traces.text import outline
from traces.views.showing import shown, shown_tools

WATERFALL_ROWS = 200
DEEPEST_INDENT = 10
SYMBOLS = {"llm": "sparkles", "tool": "wrench", "agent": "bot", "chain": "link", "retriever": "search"}


class Bar(NamedTuple):
    """A row of the waterfall. `left` and `width` are percentages of the run's duration."""

    span: Outline
    depth: int
    symbol: str
    duration_ms: float
    left: str
    width: str
    scores: list[Score]

    @property
    def indents(self) -> range:
        return range(min(self.depth, DEEPEST_INDENT))


@member(Role.VIEWER)
def run(request: MemberRequest, trace_id: str) -> HttpResponse:
    found = light(Level.RUN).filter(project=request.actor.project, trace_id=trace_id.lower()).first()
    if found is None:
        return render(request, "traces/missing.html", {"trace_id": trace_id}, status=404)
    found.project = request.actor.project
    span_id = request.GET.get("span", "").lower()
    context = {"run": found} | (_span_panel(found, span_id) if span_id else _run_panel(found))
    target = context["target"]
    context["scores"] = _scores(request, target.level, [target.pk])[target.pk]
    if request.htmx:
        return render(request, "traces/panel.html", context)
    nodes = tree(Outline(*row) for row in found.spans.values_list(*Outline._fields))
    query = request.GET.copy()
    place = next((index for index, node in enumerate(nodes) if node.span.span_id == span_id), 0)
    query.setdefault("page", str(place // WATERFALL_ROWS + 1))
    window = Window.of(len(nodes), query, WATERFALL_ROWS)
    scores = _scores(request, Level.SPAN, [node.span.id for node in nodes[window.slice]])
    bars = [_bar(found, span, depth, newest(scores[span.id])) for span, depth in nodes[window.slice]]
    if asked := request.GET.get("experiment"):  # the way back, for whoever came from one
        context["experiment"] = Experiment.objects.filter(name_or_id(asked), project=found.project).first()
    return render(request, "traces/run.html", context | {"bars": bars, "window": window})


def _scores(request: MemberRequest, level: Level, ids: list[int]) -> dict[int, list[Score]]:
    """None for someone who grades a sample, whom the judge's verdict would sway."""
    return {pk: [] for pk in ids} if "blind" in request.GET else scores_of(level, ids)


def _bar(run: Run, span: Outline, depth: int, scores: list[Score]) -> Bar:
    duration = (span.ended_at - span.started_at).total_seconds() * 1000
    whole = run.duration_ms or 1
    width = max(100 * duration / whole, 1)
    left = min(100_000 * (span.started_at - run.started_at).total_seconds() / whole, 100 - width)
    symbol = SYMBOLS.get(span.kind, "circle-dot")
    return Bar(span, depth, symbol, duration, f"{left:.2f}", f"{width:.2f}", scores)


def _run_panel(run: Run) -> dict[str, Any]:
    spans = run.spans.only("run", "span_id", "input", "output", "tool_calls", "kind")
    ends = spans.in_bulk([run.input_span_id, run.output_span_id])
    first, last = ends.get(run.input_span_id), ends.get(run.output_span_id)
    return {
        "target": run,
        "sections": [_input(first), _output(last)],
        "failures": run.spans.filter(errors__gt=0).only("run", "span_id", "name", "error").order_by("ended_at")[:3],
    }


def _span_panel(run: Run, span_id: str) -> dict[str, Any]:
    span = get_object_or_404(run.spans.defer("terms"), span_id=span_id)
    events = [{"name": event["name"], "at": event["at"]} | event["attributes"] for event in (span.events or ())[:20]]
    return {
        "target": span,
        "span": span,
        "sections": [_input(span), _output(span)],
        "tools": shown_tools(span.tools),
        "events": [shown(event) for event in events],
        "attributes": shown(dict(sorted(span.attributes.items())), 300),
    }


def _input(span: Span | None) -> dict[str, Any]:
    return {"part": "input", "span": span, "shown": span and shown(span.input)}


def _output(span: Span | None) -> dict[str, Any]:
    value = span and span.output
    if span and span.kind != Kind.TOOL and span.tool_calls and not is_chat(value):
        value = [{"role": "assistant", "content": value, "tool_calls": span.tool_calls}]
    return {"part": "output", "span": span, "shown": shown(value)}


@member(Role.VIEWER)
def whole(request: MemberRequest, trace_id: str, span_id: str, part: str) -> HttpResponse:
    """One value of a span, unclipped, as plain text."""
    if part not in ("input", "output", "tools", "attributes", "events"):
        raise Http404
    span = get_object_or_404(Span, run__project=request.actor.project, run__trace_id=trace_id, span_id=span_id)
    value = getattr(span, part)
    if part == "output" and span.kind != Kind.TOOL and span.tool_calls:
        value = {"content": value, "tool_calls": span.tool_calls}
    return HttpResponse(as_text(value), "text/plain; charset=utf-8")


@member(Role.VIEWER)
def conversation(request: MemberRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Conversation, project=request.actor.project, pk=pk)
    window = Window.of(found.run_count, request.GET)
    runs = list(found.runs.order_by("started_at", "trace_id")[window.slice])
    ends = [pk for run in runs for pk in (run.input_span_id, run.output_span_id)]
    spans = Span.objects.only("input", "output").in_bulk(ends)
    scores = _scores(request, Level.RUN, [run.pk for run in runs])
    turns = []
    for run in runs:
        first, last = spans.get(run.input_span_id), spans.get(run.output_span_id)
        asked, answered = outline(first and first.input, "user"), outline(last and last.output, "assistant")
        chat = [{"role": "user", "content": asked}, {"role": "assistant", "content": answered or run.output_preview}]
        turns.append((run, shown([turn for turn in chat if turn["content"]] or None, 2000), newest(scores[run.pk])))
    context = {"conversation": found, "turns": turns, "window": window}
    return render(request, "traces/conversation.html", context | {"scores": _scores(request, found.level, [pk])[pk]})
