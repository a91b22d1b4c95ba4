from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from analysis import cases
from analysis.actions.sampling import MAX_DAYS, MAX_SIZE, draw_sample
from analysis.agreement import LEAST_GRADED
from analysis.rehearsal import MOST_ASKED, rehearse
from analysis.standing import correction_of, standings
from analysis.views.exams import to_trust
from evals.models import Eval
from evals.views.parts import ObjectField
from evals.views.reading import asked_version, find_eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from evalsite.pages.paging import Window

MOST_VERSIONS = 30
LINKS = 5


class SampleForm(forms.Form):
    size = forms.IntegerField(label="Sample size", min_value=LEAST_GRADED, max_value=MAX_SIZE, initial=100)
    days = forms.IntegerField(label="Days back", min_value=1, max_value=MAX_DAYS, initial=7)


@member(Role.VIEWER)
def trust(request: MemberRequest, pk: UUID) -> HttpResponse:
    return _show(request, find_eval(request, pk), SampleForm())


@require_POST
@member(Role.EDITOR)
def sample(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved, form = find_eval(request, pk), SampleForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            version = asked_version(request, saved) or saved.version()
            drawn = draw_sample(version, **form.cleaned_data, actor=request.actor)
            messages.success(request, f"Drew {len(drawn.targets):,} results. Those not yet graded are in the queue.")
            return to_trust(version)
    return _show(request, saved, form)


@require_POST
@member(Role.EDITOR)
def known_cases(request: MemberRequest, pk: UUID) -> HttpResponse:
    """In the Save dialog."""
    saved, asked = find_eval(request, pk), "ask_judge" in request.POST
    try:
        graph = ObjectField().clean(request.POST.get("graph"))
        found = rehearse(saved, graph, ask_judge=asked, actor=request.actor)
    except ValidationError:
        return HttpResponse()  # the editor itself says what is wrong
    context: dict[str, Any] = {
        "eval": saved,
        "found": found,
        "asked": asked,
        "calls": min(found.need_judge, MOST_ASKED),
        "more": len(found.breaks[LINKS:]) + len(found.fixes[LINKS:]),
    }
    context["moves"] = [
        (move, cases.of_known(saved, known[:LINKS]))
        for move, known in (("Breaks", found.breaks), ("Fixes", found.fixes))
    ]
    return render(request, "analysis/known_cases.html", context)


def _show(request: MemberRequest, saved: Eval, form: SampleForm) -> HttpResponse:
    version = asked_version(request, saved) or saved.version()
    every = standings(saved.pk, list(dict.fromkeys([*saved.versions.all()[:MOST_VERSIONS], version])))
    standing = next(one for one in every if one.version == version)
    evidence = next((one for one in standing.evidence if one.key == request.GET.get("source")), standing.best)
    exams = [one.exam for one in standing.evidence if one.exam]
    context: dict[str, Any] = {
        "eval": saved,
        "version": version,
        "standings": every,
        "standing": standing,
        "evidence": evidence,
        "correction": correction_of(standing),
        "unfinished": [exam for exam in exams if exam.job.status != "completed"],
        "running": any(exam.job.active for exam in exams),
        "has_results": saved.results.filter(version=version).exists(),
        "form": form,
        "least": LEAST_GRADED,
    }
    if evidence:
        window = Window.of(evidence.confusion.cases - evidence.confusion.agreed, request.GET, size=20)
        context |= {"window": window, "wrong": cases.disagreements(saved, evidence, window.slice)}
    return render(request, "analysis/trust.html", context)
