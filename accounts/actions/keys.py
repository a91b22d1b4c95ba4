import secrets

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actions.projects import create_project
from accounts.actor import Actor
from accounts.models import ApiKey, Project, digest_of
from accounts.roles import APPLICATION, Role
from history.audit import record
from history.storable import storable

KEY_ROLES = [*Role.values, APPLICATION]


@transaction.atomic
def create_key(name: str, role: str, *, actor: Actor) -> str:
    """Return the new key itself, which cannot be read again. `role` is one of `roles_for_keys`."""
    for_application = role == APPLICATION
    actor.require(Role.EDITOR if for_application else Role(role))
    secret = f"es_{secrets.token_urlsafe(32)}"
    key = ApiKey(
        project=actor.project,
        name=storable(name)[0],
        role=Role.VIEWER if for_application else role,
        for_application=for_application,
        digest=digest_of(secret),
        prefix=secret[:9],
        user=actor.user,
    )
    key.full_clean()
    key.save()
    record(actor, "key.created", key, before={"role": None}, after={"role": key.access})
    return secret


def roles_for_keys(actor: Actor) -> list[str]:
    """Members make their own keys, up to their own role."""
    roles: list[str] = [role.value for role in Role if actor.role.includes(role)]
    return [APPLICATION, *roles] if actor.role.includes(Role.EDITOR) else roles


def keys_of(actor: Actor) -> QuerySet[ApiKey]:
    """The keys that this actor may see and revoke: their own, or all for an admin."""
    keys = actor.project.keys.select_related("user")
    if actor.role.includes(Role.ADMIN):
        return keys
    return keys.filter(user=actor.user) if actor.user else keys.filter(pk=actor.key.pk if actor.key else 0)


@transaction.atomic
def revoke_key(key: ApiKey, *, actor: Actor) -> None:
    own = keys_of(actor).filter(pk=key.pk).exists()
    actor.require(Role.VIEWER if own else Role.ADMIN, key.project_id)
    if actor.key:  # a weak key that has leaked must not be able to switch off its maker's stronger ones
        actor.require(Role.EDITOR if key.for_application else Role(key.role))
    if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        record(actor, "key.revoked", key, before={"role": key.access}, after={"role": None})


@transaction.atomic
def create_key_from_terminal(project_name: str, role: str, name: str = "Terminal") -> str:
    if role not in KEY_ROLES:
        raise ValidationError(f"There is no role “{role}”. Choose from {', '.join(KEY_ROLES)}.")
    project = Project.objects.filter(name=project_name.strip()).first() or create_project(project_name, user=None)
    return create_key(name, role, actor=Actor.system(project, "Terminal"))
