from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Role
from evals.checks import GROUPS
from evals.models import Eval, EvalVersion
from evals.views.catalogue import Catalogue
from evals.views.picture import is_plain_ending, picture_of
from evals.wording import facts_of
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window


@member(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    evals = Eval.objects.whole().filter(project=request.actor.project).select_related("watch__approved")
    window = Window.of(evals.count(), request.GET)
    groups = [
        (group, [(check.kind, check.label, check.summary, check.lower_is_better) for check in checks])
        for group, checks in GROUPS.items()
    ]
    return render(request, "evals/list.html", {"evals": evals[window.slice], "window": window, "groups": groups})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    """One version, read-only."""
    saved = find_eval(request, pk)
    version = asked_version(request, saved) or saved.version()
    version.eval = saved
    described = facts_of(version, dict(Catalogue(saved.project).provider_choices))
    steps = [(node, list(facts.items())) for node, facts in described if not is_plain_ending(node)]
    places = {node.id: place for place, (node, _) in enumerate(steps)}
    diagram = picture_of(version.nodes, lambda node: {"address": f"#step-{places[node.id]}"})
    return render(request, "evals/detail.html", {"eval": saved, "version": version, "steps": steps, "diagram": diagram})


def find_eval(request: MemberRequest, pk: UUID) -> Eval:
    return get_object_or_404(Eval.objects.whole(), pk=pk, project=request.actor.project)


def asked_version(request: MemberRequest, saved: Eval, parameter: str = "version") -> EvalVersion | None:
    asked = request.GET.get(parameter, "")[:9]
    return get_object_or_404(saved.versions, number=asked) if asked.isdecimal() else None
