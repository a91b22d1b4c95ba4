"""Keeping runs and conversations true to their parts, inside the transaction of an intake or a deletion."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import orjson
from django.db import connection

from accounts.models import Project
from traces.listeners import LISTENERS
from traces.models import MODELS, Conversation, Run, Span, TraceSettings
from traces.spans import Level, Outline, is_trial
from traces.summary import summarise

LONG_RUN = 500  # spans
GROWTH = 1.1

# The update changes nothing. It is what locks and returns a row that is already there.
LOCK_RUNS = """
    INSERT INTO traces_run AS run (project_id, trace_id) SELECT %s, json_array_elements_text(%s)
    ON CONFLICT (project_id, trace_id) DO UPDATE SET span_count = run.span_count
    RETURNING id, trace_id, span_count, rooted, conversation_id
"""
LOCK_CONVERSATIONS = """
    INSERT INTO traces_conversation AS conversation (project_id, name) SELECT %s, json_array_elements_text(%s)
    ON CONFLICT (project_id, name) DO UPDATE SET run_count = conversation.run_count
    RETURNING name, id
"""
STORE_RUNS = """
    UPDATE traces_run AS run SET {fields}
    FROM json_populate_recordset(NULL::traces_run, %s) AS new WHERE run.id = new.id AND run.id = ANY(%s::bigint[])
"""
WAKE = """, last_seen_at = now(), quiet_at = clock_timestamp() + make_interval(
    secs => CASE WHEN new.trial THEN NULL WHEN new.rooted THEN %s ELSE %s END
)"""
SUM_CONVERSATIONS = """
    UPDATE traces_conversation AS conversation SET
        (run_count, span_count, errors, input_tokens, output_tokens, tokens, cost, unmetered, unpriced,
         started_at, ended_at, duration_ms, last_seen_at, "user") = (
            SELECT count(*), sum(span_count), sum(errors), sum(input_tokens), sum(output_tokens), sum(tokens),
                sum(cost), sum(unmetered), sum(unpriced), min(started_at), max(ended_at), sum(duration_ms),
                max(last_seen_at), max("user")
            FROM traces_run WHERE conversation_id = conversation.id
        ),
        (agent, input_span_id, input_preview) = (
            SELECT agent, input_span_id, input_preview FROM traces_run WHERE conversation_id = conversation.id
            ORDER BY input_span_id IS NULL, started_at, trace_id LIMIT 1
        ),
        (output_span_id, output_preview) = (
            SELECT output_span_id, output_preview FROM traces_run WHERE conversation_id = conversation.id
            ORDER BY output_span_id IS NULL, started_at DESC, trace_id DESC LIMIT 1
        ),
        quiet_at = coalesce(clock_timestamp() + make_interval(secs => %s), quiet_at)
    WHERE id = ANY(%s::bigint[]) AND EXISTS (SELECT FROM traces_run WHERE conversation_id = conversation.id)
    RETURNING id
"""


class LockedRun(NamedTuple):
    id: int
    trace_id: str
    span_count: int
    rooted: bool
    conversation_id: int | None


def lock_runs(project: Project, trace_ids: list[str]) -> list[LockedRun]:
    """Those that are missing are made, empty."""
    with connection.cursor() as cursor:
        cursor.execute(LOCK_RUNS, [project.pk, orjson.dumps(sorted(trace_ids)).decode()])
        return [LockedRun(*row) for row in cursor.fetchall()]


def lock_conversations(project_id: int, names: Collection[str], ids: Collection[int | None]) -> dict[str, int]:
    """Those with these names, made if missing, and those with these ids. Returns their ids by name."""
    names = {*names, *Conversation.objects.filter(pk__in=list(filter(None, ids))).values_list("name", flat=True)} - {""}
    if not names:
        return {}
    with connection.cursor() as cursor:
        cursor.execute(LOCK_CONVERSATIONS, [project_id, orjson.dumps(sorted(names)).decode()])
        return dict(cursor.fetchall())


def add_to_runs(project: Project, arrivals: dict[LockedRun, list[Outline]]) -> None:
    """Take in spans that have just been stored, which wakes their runs and conversations."""
    settings = TraceSettings.of(project)
    waits = settings.run_quiet_seconds, max(settings.run_quiet_seconds, settings.conversation_quiet_seconds)
    counted = {run: run.span_count + len(new) for run, new in arrivals.items() if _can_wait(run, new)}
    stored = _outlines([run for run in arrivals if run.span_count and run not in counted])
    spans = {run: stored.get(run.id, new) for run, new in arrivals.items() if run not in counted}
    summaries, conversations = _summaries(project.pk, spans, arrivals)
    counts = [{"id": run.id, "rooted": run.rooted, "span_count": count} for run, count in counted.items()]
    for changes in (summaries, counts):
        _update(changes, WAKE, *waits)
    sum_conversations(conversations, settings.conversation_quiet_seconds)


def catch_up(project_id: int, ids: list[int]) -> None:
    """Sum up the long ones among these runs, which must be locked, from all their spans."""
    long = Run.objects.filter(pk__in=ids, span_count__gt=LONG_RUN).values_list(*LockedRun._fields)
    if runs := [LockedRun(*row) for row in long]:
        stored = _outlines(runs)
        spans = {run: stored[run.id] for run in runs}
        summaries, conversations = _summaries(project_id, spans, runs)
        _update(summaries)
        sum_conversations(conversations, None)


def _can_wait(run: LockedRun, new: list[Outline]) -> bool:
    """Summing up reads every span, so a long run waits until it has grown by a step, gets its root or goes quiet."""
    if run.span_count < LONG_RUN or is_trial(run.trace_id) or not all(span.parent_id for span in new):
        return False
    return int(math.log(run.span_count, GROWTH)) == int(math.log(run.span_count + len(new), GROWTH))


def _outlines(runs: list[LockedRun]) -> dict[int, list[Outline]]:
    outlines = defaultdict(list)
    stored = Span.objects.filter(run__in=[run.id for run in runs])
    for run_id, *outline in stored.values_list("run_id", *Outline._fields):
        outlines[run_id].append(Outline(*outline))
    return outlines


def _summaries(
    project_id: int, spans: dict[LockedRun, list[Outline]], touched: Iterable[LockedRun]
) -> tuple[list[dict[str, Any]], list[int]]:
    """The runs' new fields, and the conversations that they are in or `touched` were in, which are then locked."""
    summaries: list[dict[str, Any]] = [
        summarise(own) | {"id": run.id, "trial": is_trial(run.trace_id)} for run, own in spans.items()
    ]
    # A late root can move its run from one conversation to another, and then both change.
    sessions = {summary["session"] for summary in summaries}
    conversations = lock_conversations(project_id, sessions, {run.conversation_id for run in touched})
    for summary in summaries:
        summary["conversation_id"] = conversations.get(summary.pop("session"))
    return summaries, list(conversations.values())


def _update(runs: list[dict[str, Any]], also: str = "", *parameters: int) -> None:
    if runs:
        fields = ", ".join(f'"{name}" = new."{name}"' for name in runs[0] if name != "id") + also
        with connection.cursor() as cursor:
            ids = [run["id"] for run in runs]
            cursor.execute(STORE_RUNS.format(fields=fields), [*parameters, orjson.dumps(runs).decode(), ids])


def sum_conversations(ids: list[int], quiet_seconds: int | None) -> None:
    """They must be locked. With `quiet_seconds` they wake. One that has no run left is deleted."""
    if not ids:
        return
    with connection.cursor() as cursor:
        cursor.execute(SUM_CONVERSATIONS, [quiet_seconds, ids])
        empty = set(ids) - {pk for (pk,) in cursor.fetchall()}
    delete(Level.CONVERSATION, list(empty))


def delete(level: Level, ids: list[int]) -> None:
    if ids:
        for listener in LISTENERS:
            listener.deleting(level, ids)
        MODELS[level].objects.filter(pk__in=ids).only("pk").delete()
