"""A service's secret is a credential: encrypted, and never shown again, logged or audited."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import ProtectedError, QuerySet, RestrictedError, TextField
from django.db.models.functions import Cast

from accounts.actor import Actor
from accounts.roles import Role
from agents.models import AgentVersion, Service
from history.audit import record
from providers.addresses import check_url
from providers.encryption import revised

SETTINGS = ("name", "url", "header", "max_concurrency", "timeout_seconds")
OUR_HEADERS = (
    *("host", "content-type", "content-length", "transfer-encoding", "connection", "accept-encoding"),
    *("user-agent", "traceparent", "idempotency-key"),
)


@transaction.atomic
def create_service(*, actor: Actor, secret: str | None = None, **settings: Any) -> Service:
    actor.require(Role.ADMIN)
    service = Service(project=actor.project, **settings)
    _save(service, secret)
    record(actor, "service.created", service, **_settings_of(service))
    return service


@transaction.atomic
def update_service(service: Service, *, actor: Actor, secret: str | None = None, **settings: Any) -> Service:
    """Change the settings given. A `secret` of None keeps the stored one, and an empty one removes it."""
    actor.require(Role.ADMIN, service.project_id)
    service = service.locked()
    before = _settings_of(service)
    for name, value in settings.items():
        setattr(service, name, value)
    _save(service, secret, moved=check_url(service.url, "url") != before["url"])
    after = _settings_of(service)
    record(actor, "service.changed", service, before=before, after=after, secret_changed=secret is not None)
    return service


@transaction.atomic
def delete_service(service: Service, *, actor: Actor) -> None:
    actor.require(Role.ADMIN, service.project_id)
    used = ValidationError(f"“{service}” has been used, so it stays on record. You can remove its secret.")
    if versions_calling(service).exists():
        raise used
    record(actor, "service.deleted", service, before=_settings_of(service), after={})
    try:
        Service.objects.filter(pk=service.pk).delete()
    except (ProtectedError, RestrictedError):
        raise used from None


def versions_calling(service: Service) -> QuerySet[AgentVersion]:
    versions = AgentVersion.objects.filter(agent__project=service.project_id).alias(text=Cast("content", TextField()))
    return versions.filter(text__contains=f'"service":"{service.pk}"')


def _save(service: Service, secret: str | None, *, moved: bool = False) -> None:
    service.url = check_url(service.url, "url")
    service.clean_fields()
    if service.header.lower() in OUR_HEADERS:
        raise ValidationError({"header": "Evalsite sets this header itself."})
    service.encrypted_secret = revised(service.encrypted_secret, secret, moved=moved, field="secret", noun="secret")
    service.check_name()
    service.save()


def _settings_of(service: Service) -> dict[str, Any]:
    return {name: getattr(service, name) for name in SETTINGS}
