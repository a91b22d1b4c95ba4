"""Measuring each rule. Its change of state and the message are one transaction, so each change is told once."""

from dataclasses import replace
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Avg, Count, Q, Sum
from django.utils import timezone

from alerts.actions.delivering import address, write
from alerts.metrics import Metric, Reading, span_of
from alerts.models import Channel, Rule
from history.news import News
from jobs.chores import chore
from monitoring.models import DECIDED, Result, State

FIRED, RECOVERED = "alert.fired", "alert.recovered"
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
        address(write(_news(rule, FIRED, "Firing"), rule), rule.channels.all())
    # A figure that hovers at the threshold would otherwise send a message at every check.
    elif rule.calm_since and now - rule.calm_since >= min(rule.window / 10, LONGEST_CALM):
        _end(rule, _news(rule, RECOVERED, "Recovered"))
    rule.save()


def call_off(rule: Rule, why: str) -> None:
    """End a firing that nothing will measure any more, so that nobody is left waiting for its recovery."""
    if rule.firing_since:
        _end(
            rule, replace(_news(rule, RECOVERED, "No longer watched"), text=f"The rule was {why} while it was firing.")
        )


def _end(rule: Rule, news: News) -> None:
    """Whoever heard that it fired hears this, whatever the rule's channels are now."""
    rule.firing_since = rule.calm_since = None
    fired = rule.messages.filter(event=FIRED).order_by("-pk")[:1]
    address(write(news, rule), Channel.objects.filter(deliveries__message__in=fired))


def _read(rule: Rule, now: datetime) -> Reading:
    """By when results came: a conversation, or whatever an outage delays, is scored long after it started."""
    results = Result.objects.filter(eval=rule.eval_id, scored_at__gte=now - rule.window)
    if rule.measure is Metric.SPEND:
        spent = results.aggregate(sum=Sum("cost", default=0), all=Count("*"), priced=Count("cost"))
        return Reading(spent["sum"], spent["all"], spent["all"] - spent["priced"])
    seen = results.filter(rescored=False).aggregate(
        passed=Count("verdict", filter=Q(verdict=State.PASSED)),
        decided=Count("verdict", filter=Q(verdict__in=DECIDED)),
        troubled=Count("verdict", filter=Q(verdict__in=(State.ERRORED, State.DELAYED))),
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
