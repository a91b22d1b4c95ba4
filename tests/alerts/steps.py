from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from alerts.actions.checking import check_next
from alerts.actions.delivering import deliver
from alerts.models import Delivery, Message, Rule
from tests.experiments.factories import accepted

RULE = {"name": "Tone drops", "eval": "tone", "metric": "pass_rate", "threshold": 0.8, "min_sample": 5}


def add_channel(member, url, name="hook", kind="webhook", **more):
    return accepted(member.api.post("/api/v1/alerts/channels", {"name": name, "kind": kind, "url": url, **more}))


def add_rule(member, **settings):
    return accepted(member.api.post("/api/v1/alerts/rules", RULE | settings))


def checked(minutes_later=0):
    """The events so far, after a check of every rule."""
    Rule.objects.update(due_at=timezone.now(), calm_since=F("calm_since") - timedelta(minutes=minutes_later))
    while check_next():
        pass
    return list(Message.objects.order_by("pk").values_list("event", flat=True))


def deliver_now():
    Delivery.objects.update(due_at=timezone.now())
    deliver()
