import secrets

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actions.projects import create_project
from accounts.actor import Actor
from accounts.models import ApiKey, Project
from accounts.roles import Role
from history.audit import record


@transaction.atomic
def create_key(name: str, role: Role, *, actor: Actor) -> str:
    """Return the new key itself, which cannot be read again. Members make their own, up to their own role."""
    actor.require(role)
    secret = f"es_{secrets.token_urlsafe(32)}"
    key = ApiKey(
        project=actor.project, name=name, role=role, digest=ApiKey.digest_of(secret), prefix=secret[:9], user=actor.user
    )
    key.full_clean()
    key.save()
    record(actor, "key.created", key, role=role)
    return secret


@transaction.atomic
def create_key_from_terminal(project_name: str, role: str) -> str:
    if role not in Role.values:
        raise ValidationError(f"There is no role “{role}”. Choose from {', '.join(Role.values)}.")
    project = Project.objects.filter(name=project_name.strip()).first() or create_project(project_name, user=None)
    return create_key("terminal", Role(role), actor=Actor.system(project, "Terminal"))
