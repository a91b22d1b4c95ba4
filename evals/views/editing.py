from typing import Any
from uuid import UUID
from zlib import crc32

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from evals.actions import save_eval, set_production
from evals.checks import CHECKS, Check
from evals.checks.figures import Cost, Latency, Reported
from evals.checks.judge import Judge
from evals.mapping import PARTS
from evals.models import Eval, EvalVersion
from evals.results import Subject
from evals.trial import try_scorer
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, Part, TextField, posted, refusals
from evals.views.reading import asked_version
from evals.views.scorer_form import ScorerForm
from evalsite.pages.access import MemberRequest, member

FIGURES = {Latency.kind: "Latency in milliseconds", Cost.kind: "Cost in US dollars", Reported.kind: "Score"}


class EvalForm(Part):
    def __init__(self, data: Data, saved: Eval | None, usual_kind: str) -> None:
        super().__init__(data, "eval")
        if not saved:
            self.add("name", forms.CharField, "Name", "final-answer", required=True)
        self.add_choice("kind", "Check", [(kind, check.label) for kind, check in CHECKS.items()], usual_kind)
        if saved:
            self.add("note", forms.CharField, "What changed, and why?", max_length=10_000)


class TrialForm(Part):
    def __init__(self, data: Data, check: Check) -> None:
        super().__init__(data, "trial")
        self.check = check
        self.texts = {name: name if name in PARTS else f"field{crc32(name.encode())}" for name in check.inputs}
        for name, field in self.texts.items():
            label = {"output": "Answer", "expected": "Expected", "input": "Input"}.get(name, name)
            self.add(field, TextField, label, widget=forms.Textarea)
        if check.kind in FIGURES:
            self.add("figure", forms.FloatField, FIGURES[check.kind])

    @property
    def filled(self) -> bool:
        return self.is_valid() and bool(self.values(["output", "figure"]))

    def subject(self) -> Subject:
        figure = self.value("figure")
        return Subject(
            self.value("output") or "",
            self.value("input"),
            self.value("expected"),
            {name: self.value(field) for name, field in self.texts.items()},
            scores={self.check.score: figure} if isinstance(self.check, Reported) else {},
            cost=figure,
            latency_ms=figure,
        )


@member(Role.EDITOR)
def edit(request: MemberRequest, pk: UUID | None = None) -> HttpResponse:
    """Makes an eval, or the next version of one."""
    actor, data, wish = request.actor, posted(request.POST), request.POST.get("do", "save")
    saved = get_object_or_404(Eval.objects.whole(), pk=pk, project=actor.project) if pk else None
    start = (asked_version(request, saved) or saved.latest) if saved else None
    asked = request.GET.get("check", "")
    form = EvalForm(data, saved, start.step.kind if start else asked if asked in CHECKS else "exact_match")
    kind, catalogue = form.typed("kind"), Catalogue(actor.project)
    if f"{kind}-kind" not in data:
        ScorerForm.fill(data, kind, _spec_from(start, kind), catalogue)
    scorer = ScorerForm(data, kind, catalogue, None)
    trial, result = TrialForm(data, scorer.check), None
    ready, calls_a_model = scorer.resolves(), isinstance(scorer.check, Judge)

    saving = request.method == "POST" and wish == "save"
    if saving and ready and form.is_valid() and (version := _save(request, form, scorer, start)):
        messages.success(request, f"Saved {version}.")
        return redirect(f"{version.eval.get_absolute_url()}?version={version.number}")
    if ready and (wish == "try" or (trial.filled and not calls_a_model)):
        result = try_scorer(scorer.spec(), trial.subject(), actor=actor)
    if not saving:
        form.hush()
    if not saving and wish != "try":
        scorer.hush()
    context = {"eval": saved, "form": form, "scorer": scorer, "trial": trial, "result": result}
    return render(request, "evals/edit.html", context | {"calls_a_model": calls_a_model, "ready": ready})


@require_POST
@member(Role.EDITOR)
def production(request: MemberRequest, pk: UUID, number: int) -> HttpResponse:
    version = get_object_or_404(EvalVersion, eval=pk, eval__project=request.actor.project, number=number)
    messages.success(request, f"New runs use {version} unless they name another version.")
    return redirect(set_production(version, actor=request.actor))


def _spec_from(start: EvalVersion | None, kind: str) -> dict[str, Any]:
    if start and start.step.kind == kind:
        return {"check": kind, **start.step.model_dump(exclude_none=True), **start.defaults}
    return {"check": kind}


def _save(request: MemberRequest, form: EvalForm, scorer: ScorerForm, start: EvalVersion | None) -> EvalVersion | None:
    name, spec = start.eval.name if start else form.value("name"), scorer.spec()
    if start:
        spec["mapping"] = {key: to for key, to in start.defaults["mapping"].items() if key in scorer.check.inputs}
    try:
        if not start and Eval.objects.filter(project=request.actor.project, name=name).exists():
            raise ValidationError({"name": "An eval has this name already. Open it to add a version."})
        return save_eval(name, check=spec, note=form.value("note") or "", actor=request.actor)
    except ValidationError as error:
        for path, problems in refusals(error):
            form.blame(path, problems)
        return None
