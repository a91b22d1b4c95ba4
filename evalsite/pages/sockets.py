"""Who is at the other end of a websocket. The route captures `project`."""

from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest
from django.utils import timezone

from accounts.actor import Actor
from accounts.models import Membership, Project, User
from accounts.roles import Role
from evalsite.pages.access import actor_in

FORBIDDEN = 4403


def socket_member(scope: dict[str, Any], role: Role) -> Actor | None:
    """Read afresh each time, so that signing out, or losing the role, ends the connection."""
    if not _same_origin(scope):
        return None
    request = HttpRequest()
    request.session = scope["session"].__class__(scope["session"].session_key)
    user = get_user(request)
    actor = actor_in(scope["url_route"]["kwargs"]["project"], user) if isinstance(user, User) else None
    return actor if actor and actor.role.includes(role) else None


class Admission(NamedTuple):
    """A member that was let in, and the facts that it rested on."""

    actor: Actor
    session: str
    facts: tuple[object, ...]


def admit(scope: dict[str, Any], role: Role) -> Admission | None:
    if not (actor := socket_member(scope, role)) or not (user := actor.user):
        return None
    return Admission(actor, scope["session"].session_key, _facts(user, actor.role))


def lapsed(project: Project, admissions: list[Admission]) -> list[Admission]:
    """Those whose session has ended, or whose account or role has changed. It takes two queries for any number."""
    sessions = Session.objects.filter(pk__in=[one.session for one in admissions], expire_date__gt=timezone.now())
    alive = set(sessions.values_list("pk", flat=True))
    role = Subquery(Membership.objects.filter(project=project, user=OuterRef("pk")).values("role"))
    users = User.objects.filter(pk__in={one.actor.user.pk for one in admissions if one.actor.user}).annotate(role=role)
    current = {_facts(user, user.role) for user in users}
    return [one for one in admissions if one.session not in alive or one.facts not in current]


def _facts(user: User, role: str) -> tuple[object, ...]:
    return user.pk, user.get_session_auth_hash(), user.is_active, user.is_owner or str(role)


def _same_origin(scope: dict[str, Any]) -> bool:
    """As Django judges a form's. Channels' own check takes any port of an allowed host."""
    headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
    scheme = "https" if scope.get("scheme") == "wss" else "http"
    return headers.get("origin") in (f"{scheme}://{headers.get('host')}", *settings.CSRF_TRUSTED_ORIGINS)
