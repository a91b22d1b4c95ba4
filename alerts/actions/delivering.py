"""The outbox. A message and its deliveries are written with the event, and a chore sends them."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Exists, F, OuterRef
from django.utils import timezone
from django.utils.text import Truncator

from alerts.models import Channel, Delivery, Message, Rule
from alerts.sending import Outcome, attempt
from history.news import News
from jobs.chores import chore

Status = Delivery.Status

PAUSES = (5, 30, 120, 600, 1800, 3600, 7200)  # the seconds before each further attempt
LEASE = timedelta(seconds=30)  # after which an attempt counts as lost with its worker
AT_ONCE = 20
MAX_TEXT = 2000


def post(news: News) -> None:
    """To the channels that asked for such events."""
    address(write(news), Channel.objects.filter(project=news.project_id, events__contains=[news.event]))


def write(news: News, rule: Rule | None = None) -> Message:
    return Message.objects.create(**asdict(news) | {"text": Truncator(news.text).chars(MAX_TEXT)}, rule=rule)


def address(message: Message, channels: Iterable[Channel]) -> None:
    """A channel that is deleted meanwhile is left out, or its deletion would undo the event, such as a run's ending."""
    if ids := [channel.pk for channel in channels]:
        with connection.cursor() as cursor:
            cursor.execute("SELECT id FROM alerts_channel WHERE id = ANY(%s) ORDER BY name FOR KEY SHARE", [ids])
            Delivery.objects.bulk_create(Delivery(message=message, channel_id=pk) for (pk,) in cursor.fetchall())


@chore(every=timedelta(seconds=1), only_if="EXISTS (SELECT FROM alerts_delivery WHERE status = 'pending')")
def deliver() -> None:
    """One message to each channel a turn, which keeps within Slack's rate."""
    if deliveries := _claim():
        for delivery, outcome in zip(deliveries, attempt(deliveries), strict=True):
            settle(delivery, outcome)


@transaction.atomic
def _claim() -> list[Delivery]:
    """Alerts go before other news, and a recovery never overtakes its firing."""
    now, pending = timezone.now(), Delivery.objects.filter(status=Status.PENDING)
    earlier = pending.filter(
        channel=OuterRef("channel"), message__rule=OuterRef("message__rule"), pk__lt=OuterRef("pk")
    )
    due = pending.filter(~Exists(earlier), due_at__lte=now)
    heads = due.order_by("channel_id", F("message__rule_id").asc(nulls_last=True), "pk").distinct("channel_id")
    free = pending.filter(pk__in=heads.values("pk"), due_at__lte=now).select_for_update(skip_locked=True, of=["self"])
    claimed = list(free.select_related("channel", "message__project").order_by("due_at")[:AT_ONCE])
    for delivery in claimed:
        delivery.attempts, delivery.due_at = delivery.attempts + 1, now + LEASE
    Delivery.objects.bulk_update(claimed, ["attempts", "due_at"])
    return claimed


def settle(delivery: Delivery, outcome: Outcome) -> None:
    now = timezone.now()
    delivery.log.append({"at": now.isoformat(), "outcome": outcome.words})
    if outcome.delivered:
        delivery.status = Status.DELIVERED
    elif outcome.passing and delivery.status == Status.PENDING and delivery.attempts <= len(PAUSES):
        asked = min(outcome.wait or 0, PAUSES[-1])
        delivery.due_at = now + timedelta(seconds=max(PAUSES[delivery.attempts - 1], asked))
    else:
        delivery.status = Status.FAILED
    # Not `save`: its channel may have been deleted meanwhile.
    Delivery.objects.filter(pk=delivery.pk).update(status=delivery.status, due_at=delivery.due_at, log=delivery.log)
