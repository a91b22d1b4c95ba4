"""The page behind "Promote to production": the review as it would be, and the choice of its evidence."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from experiments.actions.launch import launch
from experiments.models import Column, Experiment
from experiments.tally import Tally
from promotions.actions import reviews
from promotions.evidence import covering, find_run
from promotions.models import Policy, Review
from promotions.proposal import propose, seal
from promotions.views.showing import review_context
from promotions.views.trial import TrialForm
from prompts.models import PromptVersion
from prompts.views.reading import prompt_of, version_of

RUNS_OFFERED = 8


class EvidenceForm(forms.Form):
    experiment = forms.UUIDField(required=False, error_messages={"invalid": "This is not an experiment’s id."})
    column = forms.UUIDField(required=False)


class RequestForm(forms.Form):
    note = forms.CharField(required=False, widget=forms.Textarea({"rows": 2, "placeholder": "Why this should ship"}))
    override_reason = forms.CharField(  # the page has it only where it is needed
        required=False, widget=forms.Textarea({"rows": 2, "required": True}), help_text="It is kept in the audit log."
    )


@member(Role.EDITOR)
def new(request: MemberRequest, pk: str, number: int) -> HttpResponse:
    actor, wish = request.actor, request.POST.get("do")
    version, policy = version_of(prompt_of(request, pk), str(number)), Policy.of(actor.project)
    offered = [(one, one.experiment.current.tally(one)) for one in covering(version)[:RUNS_OFFERED]]
    evidence = EvidenceForm(request.GET if "experiment" in request.GET else _suggested(offered, policy))
    review, running = _proposed(version, policy, evidence)
    trial = TrialForm(request.POST if wish == "run" else None, review, policy)
    form = RequestForm(request.POST if wish in ("promote", "request") else None)

    if trial.is_valid():
        with refusals_on(trial):
            return redirect(f"{request.path}?experiment={launch(trial.spec(), actor=actor).pk}")
    if form.is_valid() and evidence.is_valid():
        asked = form.cleaned_data | evidence.cleaned_data | {"version": number, "ask_for_review": wish == "request"}
        with refusals_on(form):
            return redirect(reviews.request(version.prompt, asked, actor=actor, seen=request.POST.get("seal", "")))
    waiting = Review.objects.filter(project=actor.project, version=version, status=Review.Status.PENDING)
    context = {
        "form": form,
        "evidence": evidence,
        "offered": offered,
        "trial": trial,
        "running": running,
        "seal": seal(review),
        "directly": reviews.promotes_directly(actor, policy),
        "waiting": waiting.select_related("project").first(),
    }
    return render(request, "promotions/new.html", review_context(request, review) | context)


def _suggested(offered: list[tuple[Column, Tally]], policy: Policy) -> dict[str, UUID]:
    """On the policy's dataset, else the one last used: the latest of the runs with most rows, not the most flattering.

    A quick try on a few rows would turn a certain regression into one that may be noise.
    """
    scored = [column.experiment for column, tally in offered if tally.scored]
    if not scored:
        return {}
    dataset = max(scored, key=lambda run: run.dataset_id == policy.dataset_id).dataset_id
    return {"experiment": max(scored, key=lambda run: (run.dataset_id == dataset, run.row_count)).pk}


def _proposed(version: PromptVersion, policy: Policy, evidence: EvidenceForm) -> tuple[Review, Experiment | None]:
    """The review with the chosen evidence, or with none if that is refused or, being still under way, returned."""
    if evidence.is_valid() and (chosen := evidence.cleaned_data["experiment"]):
        with refusals_on(evidence):
            run = find_run(version.prompt.project_id, chosen)
            if run.latest.job.active:
                return propose(version, policy, None), run
            return propose(version, policy, chosen, evidence.cleaned_data["column"]), None
    return propose(version, policy, None), None
