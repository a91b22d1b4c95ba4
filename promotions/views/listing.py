from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from accounts.actor import Actor
from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window
from promotions.models import Policy, Review
from prompts.models import Prompt

MOST_WAITING = 100


@member(Role.VIEWER)
def review_list(request: MemberRequest) -> HttpResponse:
    search = request.GET.get("q", "").strip()
    found = Review.objects.whole().filter(project=request.actor.project, version__prompt__name__icontains=search)
    closed = found.exclude(status=Review.Status.PENDING).order_by("-decided_at")
    window = Window.of(closed.count(), request.GET, size=30)
    context = {
        "pending": found.filter(status=Review.Status.PENDING).order_by("created_at")[:MOST_WAITING],
        "closed": closed[window.slice],
        "window": window,
        "search": search,
        "policy": Policy.of(request.actor.project),
    }
    return render(request, "promotions/list.html", context)


def waiting_for(actor: Actor) -> QuerySet[Review]:
    """The requests that this person can approve, oldest first."""
    if not actor.role.includes(Role.APPROVER):
        return Review.objects.none()
    pending = Review.objects.whole().filter(project=actor.project, status=Review.Status.PENDING).order_by("created_at")
    return pending.exclude(author=actor.user) if Policy.of(actor.project).second_person else pending


def production_context(prompt: Prompt) -> dict[str, Any]:
    """For promotions/production.html, on a prompt's page."""
    reviews = Review.objects.whole().filter(project=prompt.project_id, version__prompt=prompt)
    return {"standing": reviews.standing(prompt), "requests": reviews.filter(status=Review.Status.PENDING)[:5]}
