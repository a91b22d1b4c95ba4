from django.http import HttpResponse
from django.shortcuts import render

from accounts.roles import Role
from alerts.models import Message, Rule
from evals.models import Eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window


@member(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    project = request.actor.project
    rules = Rule.objects.filter(project=project).select_related("eval__project").prefetch_related("channels")
    told = Message.objects.filter(project=project).order_by("-pk")
    if only_alerts := request.GET.get("only") == "alerts":
        told = told.filter(event__startswith="alert.")
    window = Window.of(told.count(), request.GET, size=20)
    context = {
        "rules": sorted(rules, key=lambda rule: rule.firing_since is None),
        "firing": sum(rule.firing_since is not None for rule in rules),
        "told": told.prefetch_related("deliveries__channel")[window.slice],
        "only_alerts": only_alerts,
        "window": window,
        "has_evals": Eval.objects.filter(project=project).exists(),
    }
    return render(request, "alerts/index.html", context)
