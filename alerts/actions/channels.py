"""A channel's URL and signing secret are credentials: encrypted, and never shown again, logged or audited."""

from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from alerts.actions.delivering import settle, write
from alerts.formats import new_secret
from alerts.models import Channel, Delivery
from alerts.sending import NO_EMAIL, attempt
from history.audit import record
from history.news import News
from providers.addresses import LINK_LOCAL, is_link_local, web_url
from providers.encryption import encrypt

MAX_CHANNELS = 50
MAX_RECIPIENTS = 50
MAX_URL = 2000


@transaction.atomic
def create_channel(*, actor: Actor, url: str = "", **fields: Any) -> tuple[Channel, str]:
    """And a webhook's signing secret, which is not to be had again."""
    actor.require(Role.ADMIN)
    if Channel.objects.filter(project=actor.project).count() >= MAX_CHANNELS:
        raise ValidationError(f"A project has up to {MAX_CHANNELS} channels.")
    return _save(Channel(project=actor.project, **fields), url, "alert.channel_created", actor)


@transaction.atomic
def update_channel(channel: Channel, *, actor: Actor, url: str = "", **fields: Any) -> tuple[Channel, str]:
    """No `url` keeps the stored one. A webhook that is given one gets a new secret."""
    actor.require(Role.ADMIN, channel.project_id)
    channel = channel.locked()
    if fields.get("kind", channel.kind) != channel.kind:
        raise ValidationError({"kind": "A channel keeps its kind. Add another."})
    for name, value in fields.items():
        setattr(channel, name, value)
    return _save(channel, url, "alert.channel_updated", actor)


@transaction.atomic
def delete_channel(channel: Channel, *, actor: Actor) -> None:
    actor.require(Role.ADMIN, channel.project_id)
    record(actor, "alert.channel_deleted", channel)
    Channel.objects.filter(pk=channel.pk).delete()


def send_test(channel: Channel, *, actor: Actor) -> Delivery:
    """One attempt, while the sender waits."""
    actor.require(Role.ADMIN, channel.project_id)
    text = f"{actor.name} sent this to try the channel. Nothing is wrong."
    with transaction.atomic():
        message = write(News(channel.project_id, "test", f"Test of {channel}", text, channel.get_absolute_url()))
        # Failed until it is known to have arrived, so that no worker takes it up.
        delivery = Delivery.objects.create(message=message, channel=channel, attempts=1, status=Delivery.Status.FAILED)
        record(actor, "alert.channel_tested", channel)
    settle(delivery, *attempt([delivery]))
    return delivery


def _save(channel: Channel, url: str, action: str, actor: Actor) -> tuple[Channel, str]:
    channel.full_clean(validate_constraints=False)
    channel.check_name()
    secret = ""
    if channel.kind == Channel.Kind.EMAIL:
        _check_email(channel, url)
    elif channel.recipients:
        raise ValidationError({"recipients": "Only an email channel has recipients."})
    elif url or not channel.encrypted_url:
        channel.host, channel.encrypted_url = _host_of(url.strip()), encrypt(url.strip())
        secret = new_secret() if channel.kind == Channel.Kind.WEBHOOK else ""
        channel.encrypted_secret = encrypt(secret)
    channel.save()
    record(actor, action, channel, kind=channel.kind, events=channel.events, url_changed=bool(url))
    return channel, secret


def _check_email(channel: Channel, url: str) -> None:
    if not settings.SENDS_EMAIL:
        raise ValidationError({"kind": NO_EMAIL})
    if url:
        raise ValidationError({"url": "An email channel has recipients, and no URL."})
    if not 0 < len(channel.recipients) <= MAX_RECIPIENTS:
        raise ValidationError({"recipients": f"Give from 1 to {MAX_RECIPIENTS} addresses."})


def _host_of(text: str) -> str:
    url = web_url(text) if len(text) <= MAX_URL else None
    if url is None:
        problem = f"Enter a URL that starts with https:// or http://, of up to {MAX_URL:,} characters."
    elif url.userinfo:
        problem = "The URL cannot hold a name and password. A token can go in its path or query."
    elif is_link_local(url.host):
        problem = f"{LINK_LOCAL.capitalize()}."
    else:
        return url.netloc.decode()
    raise ValidationError({"url": problem})
