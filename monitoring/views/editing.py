"""What results and live settings add to an eval's editor."""

from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from evals.views.authoring import authoring_page
from evals.views.parts import ObjectField
from evals.views.reading import find_eval
from evalsite.pages.access import MemberRequest, member
from monitoring.impact import DAYS, impact_of
from monitoring.listing import Selection, entries
from monitoring.mistakes import mistakes_of
from monitoring.models import Watch
from monitoring.traffic import watched


@member(Role.EDITOR)
@require_POST
def impact(request: MemberRequest, pk: UUID) -> HttpResponse:
    """In the Save dialog."""
    saved = find_eval(request, pk)
    try:
        graph = ObjectField().clean(request.POST.get("graph"))
        found, _, cursor = impact_of(saved, graph, request.GET.get("cursor", ""))
    except ValidationError:
        return HttpResponse()  # the editor itself says what is wrong
    after = dict(found.examples)
    shown = entries(saved, list(Selection().of(saved).filter(pk__in=after)))
    context: dict[str, Any] = {"impact": found, "days": DAYS, "more": found.changed - len(shown), "cursor": cursor}
    context["changes"] = [(entry, after[entry.result.pk]) for entry in shown]
    return render(request, "monitoring/impact.html", context)


@member(Role.VIEWER)
def would_skip(request: MemberRequest, pk: UUID) -> HttpResponse:
    """In the Test panel."""
    watch, target = Watch.of(find_eval(request, pk)), request.GET.get("target", "")[:18]
    if not target.isdecimal() or watched(watch).filter(pk=target).exists():
        return HttpResponse()
    unsampled = watch.wanted.queryset(watch.project_id).filter(pk=target).exists()
    return render(request, "monitoring/would_skip.html", {"watch": watch, "unsampled": unsampled})


@member(Role.EDITOR)
def mend(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved = find_eval(request, pk)
    return authoring_page(request, saved, mistakes_of(saved))
