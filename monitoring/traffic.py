"""The traffic that an eval is to score."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, TextField, Value
from django.db.models.functions import MD5, Collate, Concat
from django.db.models.lookups import LessThan
from django.utils import timezone

from evals.models import EvalVersion
from monitoring.models import Result, State, Watch
from traces.models import Run
from traces.spans import Level

# What senders call a target, so the same ones are drawn on every resend, re-scoring and installation.
OWN_ID: dict[str, Any] = {
    Level.SPAN: Concat("run__trace_id", Value("/"), "span_id", output_field=TextField()),
    Level.RUN: F("trace_id"),
    Level.CONVERSATION: F("name"),
}


def a_day_ago() -> datetime:
    return timezone.now() - timedelta(days=1)


def watched(watch: Watch) -> QuerySet[Any]:
    """What passes the filter and is drawn. A larger share holds all of a smaller one."""
    found = watch.wanted.queryset(watch.project_id)
    if watch.sampling >= 1:
        return found
    lot = Collate(MD5(OWN_ID[watch.eval.level]), "C")
    return found.filter(LessThan(lot, f"{int(watch.sampling * 2**32):08x}"))


def history(watch: Watch, version: EvalVersion, last_runs: int | None, last_hours: int | None) -> QuerySet[Any]:
    """Of that, what lies in the window, is over, and has no verdict of this version."""
    runs = Run.objects.filter(project=watch.project_id, trial=False)
    if last_hours:
        runs = runs.filter(started_at__gte=timezone.now() - timedelta(hours=last_hours))
    else:
        runs = runs.order_by("-started_at", "-pk")[:last_runs]
    done = Result.objects.filter(version=version, target_id=OuterRef("pk")).exclude(verdict=State.ERRORED)
    found = watched(watch).exclude(Exists(done))
    if watch.eval.level == Level.SPAN:
        return found.filter(run__in=runs.values("pk"))
    return found.filter(quiet_at=None, pk__in=runs.values("pk" if watch.eval.level == Level.RUN else "conversation"))
