"""Measuring each rule. Its change of state and the message are one transaction, so each change is told once."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Avg, Count, Q, Sum
from django.utils import timezone

from alerts.actions.delivering import post
from alerts.metrics import Metric, Reading, span_of
from alerts.models import Rule
from history.news import News
from jobs.chores import chore
from monitoring.models import DECIDED, Result, State

SOONEST, LATEST = timedelta(seconds=3), timedelta(minutes=1)
LONGEST_CALM = timedelta(minutes=5)


@chore(every=SOONEST, only_if="EXISTS (SELECT FROM alerts_rule WHERE enabled AND due_at <= now())")
@transaction.atomic
def check_next() -> bool:
    due = Rule.objects.filter(enabled=True, due_at__lte=timezone.now()).select_related("eval__project")
    rule = due.select_for_update(skip_locked=True, no_key=True, of=["self"]).order_by("due_at").first()
    if rule:
        check(rule)
    return rule is not None


def check(rule: Rule) -> None:
    """The caller holds the rule's lock."""
    now = timezone.now()
    rule.find_way()
    rule.value, rule.sample, rule.left_out = _read(rule, now)
    rule.checked_at, rule.due_at = now, now + min(max(rule.window / 360, SOONEST), LATEST)
    rule.calm_since = (rule.calm_since or now) if rule.firing_since and rule.breached is False else None
    if rule.breached and not rule.firing_since:
        rule.firing_since = now
        post(_news(rule, "alert.fired", "Firing"), rule)
    # A figure that hovers at the threshold would otherwise send a message at every check.
    elif rule.calm_since and now - rule.calm_since >= min(rule.window / 10, LONGEST_CALM):
        rule.firing_since = rule.calm_since = None
        post(_news(rule, "alert.recovered", "Recovered"), rule)
    rule.save()


def _read(rule: Rule, now: datetime) -> Reading:
    results = Result.objects.filter(eval=rule.eval_id, at__gte=now - rule.window)
    if rule.measure is Metric.SPEND:
        spent = results.aggregate(sum=Sum("cost", default=0), all=Count("*"), priced=Count("cost"))
        return Reading(spent["sum"], spent["all"], spent["all"] - spent["priced"])
    seen = results.filter(rescored=False).aggregate(
        passed=Count("pk", filter=Q(verdict=State.PASSED)),
        decided=Count("pk", filter=Q(verdict__in=DECIDED)),
        troubled=Count("pk", filter=Q(verdict__in=(State.ERRORED, State.DELAYED))),
        mean=Avg("score"),
    )
    decided, troubled = seen["decided"], seen["troubled"]
    if rule.measure is Metric.ERROR_RATE:
        return Reading(troubled / (decided + troubled) if decided + troubled else None, decided + troubled)
    pass_rate = seen["passed"] / decided if decided else None
    return Reading(seen["mean"] if rule.measure is Metric.SCORE else pass_rate, decided, troubled)


def _news(rule: Rule, event: str, state: str) -> News:
    measure = rule.measure
    text = (
        f"{measure.label} of “{rule.eval}” is {rule.figure} in the last {span_of(rule.window_minutes)} ({rule.basis}). "
        f"The rule fires {rule.way} {measure.show(rule.threshold)}."
    )
    figures = {name: getattr(rule, name) for name in ("metric", "value", "threshold", "sample", "window_minutes")}
    data = {"rule": rule.name, "eval": rule.eval.name, **figures}
    return News(rule.project_id, event, f"{state}: {rule.name}", text, rule.eval.get_absolute_url(), data)
