from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role
from evals.models import Eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.links import full_address
from traces.listeners import newest, scores_of
from traces.listing import Page, Place, page_of
from traces.models import Run
from traces.spans import Level
from traces.views.filtering import FilterForm


@member(Role.VIEWER)
def traffic(request: MemberRequest, level: Level) -> HttpResponse:
    project = request.actor.project
    has_traces = Run.objects.filter(project=project, trial=False).exists()
    whole = "whole" in request.GET  # a page whose search was cut short, asking for the rest
    if request.htmx and not whole:  # the first-trace page, asking whether one has come
        return HttpResponseClientRefresh() if has_traces else HttpResponse(status=204)
    if not has_traces:
        return render(request, "traces/first.html", {"endpoint": full_address(request, "/v1/traces")})
    form, page = FilterForm(level, request.GET), Page([], None, None)
    try:
        place = Place.parse(request.GET.get("cursor", ""))
    except ValidationError:
        place = Place()
    if form.filter:
        page = page_of(project, form.filter, place, hurry=not whole)
    scores = scores_of(level, [item.pk for item in page.items], within=level == Level.RUN)
    # A search by result finds any version's, so then the one that matched must show.
    if form.filter and all(condition.field != "eval" for condition in form.filter.conditions):
        scores = {pk: newest(every) for pk, every in scores.items()}
    context = {
        "level": level,
        "levels": [Level.RUN, Level.SPAN, Level.CONVERSATION],
        "form": form,
        "eval_names": Eval.objects.filter(project=project).values_list("name", flat=True),
        "rows": [(item, scores[item.pk]) for item in page.items],
        "choosing": request.actor.can["editor"] and level != Level.CONVERSATION,
        "scored": any(scores.values()),
        "searched_to": page.searched_to,
        "turned": place.at is not None,
        "pager": (page.newer or page.older)
        and [
            ("Newest", "chevrons-left", page.newer and str(Place())),
            ("Newer", "chevron-left", page.newer and str(page.newer)),
            ("Older", "chevron-right", page.older and str(page.older)),
            ("Oldest", "chevrons-right", page.older and str(Place(older=False))),
        ],
    }
    return render(request, "traces/list.html", context)
