"""What the workers do for traces every so often, and the settings that govern it."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from accounts.actor import Actor
from accounts.models import Project
from accounts.roles import Role
from history.audit import record
from jobs.chores import chore
from traces.actions.summaries import catch_up, delete, lock_conversations, sum_conversations
from traces.listeners import LISTENERS
from traces.models import Conversation, Run, Span, TraceSettings
from traces.spans import CLIENT_TRIAL, Level

QUIET_BATCH = 2000
EXPIRY_RUNS = 1000
EXPIRY_SPANS = 5000
EXPIRING = (Q(trial=False), Q(trace_id__startswith=CLIENT_TRIAL))  # apart, as each has an index of its own


@transaction.atomic
def change_settings(*, actor: Actor, **changes: int | None) -> TraceSettings:
    actor.require(Role.ADMIN)
    settings, _ = TraceSettings.objects.select_for_update().get_or_create(project=actor.project)
    changes = {name: value for name, value in changes.items() if value != getattr(settings, name)}
    before = {name: getattr(settings, name) for name in changes}
    for name, value in changes.items():
        setattr(settings, name, value)
    settings.clean_fields()
    settings.save()
    if changes:
        record(actor, "traces.settings_changed", settings, before=before, after=changes)
    return settings


@chore(
    every=timedelta(seconds=1),
    only_if="least((SELECT min(quiet_at) FROM traces_run), (SELECT min(quiet_at) FROM traces_conversation)) <= now()",
)
def announce_quiet() -> bool:
    return any([_announce_quiet(Run), _announce_quiet(Conversation)])


@transaction.atomic
def _announce_quiet(model: type[Run] | type[Conversation]) -> bool:
    due = model.objects.filter(quiet_at__lte=Now()).order_by("quiet_at").select_for_update(skip_locked=True)
    found = dict(due.values_list("pk", "project_id")[:QUIET_BATCH])
    model.objects.filter(pk__in=found).update(quiet_at=None)
    by_project = defaultdict(list)
    for pk, project_id in found.items():
        by_project[project_id].append(pk)
    for project_id, ids in by_project.items():
        if model is Run:
            catch_up(project_id, ids)
        for listener in LISTENERS:
            listener.went_quiet(project_id, model.level, ids)
    return len(found) == QUIET_BATCH


@chore(every=timedelta(minutes=1))
def delete_expired() -> bool:
    limited = TraceSettings.objects.exclude(retention_days=None).select_related("project")
    batches = [
        _delete_batch(each.project, timedelta(days=each.retention_days or 0), which)
        for each in limited
        for which in EXPIRING
    ]
    return any(batches)


@transaction.atomic
def delete_trials(project_id: int, trace_ids: Collection[str]) -> None:
    """A trial goes with the cell that it explains. Ids of other traces are passed over."""
    runs = Run.objects.filter(project=project_id, trial=True, trace_id__in=trace_ids)
    Span.objects.filter(run__in=runs).only("pk").delete()
    runs.only("pk").delete()


@transaction.atomic
def _delete_batch(project: Project, age: timedelta, which: Q) -> bool:
    """Whole runs, oldest first. One that is taking in a span just now is passed over."""
    expired = Run.objects.filter(which, project=project, last_seen_at__lt=Now() - age).order_by("last_seen_at")
    runs, spans = {}, 0
    locked = expired.select_for_update(skip_locked=True).values_list("pk", "conversation_id", "span_count")
    for pk, conversation_id, span_count in locked[:EXPIRY_RUNS]:
        if spans < EXPIRY_SPANS:
            runs[pk] = conversation_id
            spans += span_count
    delete(Level.SPAN, list(Span.objects.filter(run__in=runs).values_list("pk", flat=True)))
    conversations = lock_conversations(project.pk, [], set(runs.values()))
    delete(Level.RUN, list(runs))
    sum_conversations(list(conversations.values()), None)
    return bool(runs)
