from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import ProtectedError, RestrictedError

from accounts.actor import Actor
from accounts.models import not_found
from accounts.roles import Role
from history.audit import record
from providers import probe
from providers.addresses import check_base_url
from providers.chat import Reply
from providers.encryption import revised
from providers.formats import check_carried
from providers.models import RATES, Price, Provider, Recording
from providers.prices import UNITS

SETTINGS = ("name", "kind", "base_url", "max_concurrency", "timeout_seconds")
BEFORE_DELETING: list[Callable[[Provider], None]] = []  # each may refuse


@transaction.atomic
def create_provider(*, actor: Actor, api_key: str | None = None, **settings: Any) -> Provider:
    actor.require(Role.ADMIN)
    provider = Provider(project=actor.project, **settings)
    _save(provider, api_key)
    record(actor, "provider.created", provider, **_settings_of(provider))
    return provider


@transaction.atomic
def update_provider(provider: Provider, *, actor: Actor, api_key: str | None = None, **settings: Any) -> Provider:
    """Change the settings given. An `api_key` of None keeps the stored key, and an empty one removes it."""
    actor.require(Role.ADMIN, provider.project_id)
    provider = provider.locked()
    _refuse_recorded(provider)
    before = _settings_of(provider)
    for name, value in settings.items():
        setattr(provider, name, value)
    if moved := check_base_url(provider.base_url) != before["base_url"]:
        provider.known_models = []
    _save(provider, api_key, moved=moved)
    after = _settings_of(provider)
    record(actor, "provider.updated", provider, before=before, after=after, key_changed=api_key is not None)
    return provider


@transaction.atomic
def delete_provider(provider: Provider, *, actor: Actor) -> None:
    actor.require(Role.ADMIN, provider.project_id)
    for check in BEFORE_DELETING:
        check(provider)
    record(actor, "provider.deleted", provider, before=_settings_of(provider), after={})
    try:
        Provider.objects.filter(pk=provider.pk).delete()
    except (ProtectedError, RestrictedError):
        raise ValidationError(f"“{provider}” has been used, so it stays on record. You can remove its key.") from None


def check_connection(provider: Provider, model: str = "", *, actor: Actor) -> probe.Finding:
    """Ask for the list of models, and keep it. With `model`, also make one small call of that model's type."""
    actor.require(Role.ADMIN, provider.project_id)
    _refuse_recorded(provider)
    finding = probe.examine(provider, probe.small_call(model, provider.type_of(model)) if model else None)
    known = sorted({*(finding.listed or provider.known_models), *([model] if finding.reply else [])})
    with transaction.atomic():
        Provider.objects.filter(pk=provider.pk, base_url=provider.base_url).update(known_models=known)
        record(actor, "provider.tested", provider, ok=finding.ok, model=model)
    provider.known_models = known
    return finding


@transaction.atomic
def set_price(
    provider: Provider, model: str, *, actor: Actor, types: Sequence[str] = (), **dollars: float | None
) -> Price:
    """Enter a custom model, or replace its entry. Without `types`, it has those that its prices or its name suggest."""
    actor.require(Role.ADMIN, provider.project_id)
    rates = dict.fromkeys(RATES) | dollars
    types = types or [unit.model_type for unit in UNITS if rates[unit.rate] is not None]
    entry = rates | {"types": list(dict.fromkeys(types))}
    Price(provider=provider, model=model, **entry).clean_fields()
    if any(rates[name] is not None for name in ("input", "cached_input", "output")):
        for name in ("input", "output"):
            if rates[name] is None:
                raise ValidationError({name: "A price by the token needs both input and output."})
    try:
        for model_type in types:
            check_carried(provider, {}, model_type)
    except ValidationError as error:
        raise ValidationError({"types": error}) from None
    before = _price_of(provider, model)
    price, _ = provider.prices.update_or_create(model=model, defaults=entry)
    record(actor, "provider.price_set", provider, model=model, before=before, after=_price_of(provider, model))
    return price


@transaction.atomic
def remove_price(provider: Provider, model: str, *, actor: Actor) -> None:
    actor.require(Role.ADMIN, provider.project_id)
    before = _price_of(provider, model)
    if not provider.prices.filter(model=model).delete()[0]:
        raise ValidationError({"model": not_found(f"Nothing was entered for “{model}”.")})
    record(actor, "provider.price_removed", provider, model=model, before=before, after={})


@transaction.atomic
def create_recorded_provider(name: str, model: str, replies: Mapping[str, Reply], *, actor: Actor) -> Provider:
    """For the sample project: no page or endpoint offers it. `replies` are keyed by their request's fingerprint."""
    actor.require(Role.ADMIN)
    provider = Provider.objects.create(
        project=actor.project, name=name, kind=Provider.Kind.RECORDED, known_models=[model]
    )
    Recording.objects.bulk_create(
        Recording(provider=provider, request=request, reply=asdict(reply)) for request, reply in replies.items()
    )
    record(actor, "provider.created", provider, kind=provider.kind)
    return provider


def _save(provider: Provider, api_key: str | None, *, moved: bool = False) -> None:
    _refuse_recorded(provider)
    provider.base_url = check_base_url(provider.base_url)
    provider.clean_fields()
    provider.encrypted_key = revised(provider.encrypted_key, api_key, moved=moved, field="api_key", noun="key")
    provider.check_name()
    provider.save()


def _refuse_recorded(provider: Provider) -> None:
    if provider.is_recorded:
        raise ValidationError({"kind": "Recorded answers come only with the sample project, and have no settings."})


def _settings_of(provider: Provider) -> dict[str, Any]:
    return {name: getattr(provider, name) for name in SETTINGS}


def _price_of(provider: Provider, model: str) -> dict[str, Any]:
    entry = provider.prices.filter(model=model).values("types", *RATES).first() or {}
    return {name: value for name, value in entry.items() if value not in (None, [])}
