"""Storing spans. Traffic is not audited: it is its own record.

Requests that meet on a run take turns on its row. Rows are locked in one order, runs before conversations, so requests
cannot deadlock.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import connection, transaction

from accounts.actor import Actor
from accounts.roles import Role
from traces.actions.summaries import add_to_runs, lock_runs
from traces.listeners import LISTENERS
from traces.pricing import Prices
from traces.reading import columns_of
from traces.spans import Outline, SentSpan

MAX_SPANS_IN_RUN = 50_000
NEW_IDS = "SELECT array_agg(nextval(pg_get_serial_sequence('traces_span', 'id'))) FROM generate_series(1, %s)"
# Lateral, so that each is looked up in the index however many spans the planner expects.
KNOWN = """
    SELECT sent.* FROM unnest(%s::bigint[], %s::text[]) AS sent (run_id, span_id),
        LATERAL (SELECT FROM traces_span WHERE run_id = sent.run_id AND span_id = sent.span_id LIMIT 1) AS stored
"""

Columns = dict[str, Any]


def require_sender(actor: Actor) -> None:
    if not actor.is_application:
        actor.require(Role.EDITOR)


def store_spans(spans: Iterable[SentSpan], *, actor: Actor) -> list[str]:
    """Store the spans that are new, all in one transaction. Returns a reason for each that had to be rejected."""
    require_sender(actor)
    prices = Prices(actor.project)
    rejected = []
    traces: dict[str, dict[str, Columns]] = defaultdict(dict)
    for span in spans:
        try:
            columns = columns_of(span, prices)
        except ValueError as error:
            rejected.append(str(error))
        else:
            traces[span.trace_id.lower()].setdefault(columns["span_id"], columns)
    if traces:
        rejected += _store(traces, actor)
    return rejected


@transaction.atomic
def _store(traces: dict[str, dict[str, Columns]], actor: Actor) -> list[str]:
    runs = lock_runs(actor.project, list(traces))
    known = _known([(run.id, span_id) for run in runs if run.span_count for span_id in traces[run.trace_id]])
    arrivals, rejected = {}, []
    for run in runs:
        unknown = [columns for span_id, columns in traces[run.trace_id].items() if (run.id, span_id) not in known]
        room = MAX_SPANS_IN_RUN - run.span_count
        rejected += [f"A run may have {MAX_SPANS_IN_RUN:,} spans."] * len(unknown[room:])
        if taken := unknown[:room]:
            arrivals[run] = [columns | {"run_id": run.id, "project_id": actor.project.pk} for columns in taken]
    if new := [columns for spans in arrivals.values() for columns in spans]:
        _insert(new)
        add_to_runs(actor.project, {run: list(map(_outline, spans)) for run, spans in arrivals.items()})
    if traffic := [columns["id"] for columns in new if not columns["trial"]]:
        for listener in LISTENERS:
            listener.arrived(actor.project.pk, traffic)
    return rejected


def _known(sent: list[tuple[int, str]]) -> set[tuple[int, str]]:
    if not sent:
        return set()
    with connection.cursor() as cursor:
        cursor.execute(KNOWN, [list(side) for side in zip(*sent, strict=True)])
        return set(cursor.fetchall())


def _outline(columns: Columns) -> Outline:
    return Outline._make([columns[name] for name in Outline._fields])


def _insert(spans: list[Columns]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(NEW_IDS, [len(spans)])
        for columns, pk in zip(spans, cursor.fetchone()[0], strict=True):
            columns["id"] = pk
        names = ", ".join(f'"{name}"' for name in spans[0])
        with connection.wrap_database_errors, cursor.copy(f"COPY traces_span ({names}) FROM STDIN") as copy:
            for columns in spans:
                copy.write_row(list(columns.values()))
