from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpRequest, HttpResponseBase
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from accounts.actor import Actor
from accounts.models import Project, User
from accounts.roles import Role

View = Callable[..., HttpResponseBase]


class MemberRequest(HttpRequest):
    user: User
    actor: Actor
    htmx: HtmxDetails


def member(role: Role) -> Callable[[View], View]:
    """Guard a page of a project, and set `request.actor`. An outsider gets 404, a member below `role` 403."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: MemberRequest, project: str, **arguments: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return HttpResponseClientRefresh() if request.htmx else redirect_to_login(request.get_full_path())
            actor = actor_in(project, request.user)
            if actor is None:
                raise Http404
            request.actor = actor
            actor.require(role)
            return view(request, **arguments)

        return guarded

    return guard


def actor_in(slug: str, user: User) -> Actor | None:
    project = Project.objects.filter(slug=slug).first()
    return Actor.for_user(user, project) if project else None
