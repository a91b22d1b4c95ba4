import json
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Role
from evals.checks import CHECKS
from evals.mapping import describe
from evals.models import Eval, EvalVersion
from evals.views.catalogue import Catalogue
from evals.views.scorer_form import options_of
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window


@member(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    evals = Eval.objects.whole().filter(project=request.actor.project)
    window = Window.of(evals.count(), request.GET)
    checks = [(kind, check.label, check.summary) for kind, check in CHECKS.items()]
    return render(request, "evals/list.html", {"evals": evals[window.slice], "window": window, "checks": checks})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved = get_object_or_404(Eval.objects.whole(), pk=pk, project=request.actor.project)
    version = asked_version(request, saved) or saved.version()
    window = Window.of(saved.latest.number, request.GET)
    facts = _facts(version, Catalogue(request.actor.project))
    context = {"eval": saved, "version": version, "facts": facts, "window": window}
    return render(request, "evals/detail.html", context | {"versions": saved.versions.all()[window.slice]})


def asked_version(request: MemberRequest, saved: Eval) -> EvalVersion | None:
    asked = request.GET.get("version", "")[:9]
    return get_object_or_404(saved.versions, number=asked) if asked.isdecimal() else None


def _facts(version: EvalVersion, catalogue: Catalogue) -> list[tuple[str, str]]:
    check, defaults = version.step, version.defaults
    values = check.model_dump()
    if "provider" in values:
        values["provider"] = dict(catalogue.provider_choices).get(values["provider"], "Deleted")
    facts = [
        (info.title or name, _in_words(value))
        for name, info in options_of(type(check)).items()
        if (value := values[name]) not in (None, "", {})
    ]
    for part, extraction in [
        ("the answer", getattr(check, "extract", None)),
        ("Expected", getattr(check, "extract_expected", None)),
    ]:
        if extraction:
            facts.append((f"Part of {part} used", f"The last {extraction.sought}"))
    facts += [(f"Reads “{name}” from", describe(source)) for name, source in defaults["mapping"].items()]
    if check.graded:
        facts.append(("Passes from a score of", _in_words(defaults["threshold"])))
    return [*facts, ("Required for a cell to pass", _in_words(defaults["required"]))]


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return json.dumps(value, indent=2, ensure_ascii=False)
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
