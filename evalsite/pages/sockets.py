"""Who is at the other end of a websocket. The route captures `project`."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest

from accounts.actor import Actor
from accounts.models import User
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


def _same_origin(scope: dict[str, Any]) -> bool:
    headers = {name.decode(): value.decode("latin-1") for name, value in scope["headers"]}
    origin = headers.get("origin")
    return bool(origin) and (origin == settings.PUBLIC_URL or urlsplit(origin).netloc == headers.get("host"))
