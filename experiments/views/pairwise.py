"""The compare page's tab for the pairwise judge."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django import forms
from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from evalsite.pages.paging import Window
from experiments.actions.pairwise import ROWS, Request, forecast_pairs, judge_pairs, stop_judging
from experiments.comparison.drawing import WinGap
from experiments.comparison.preference import HELPFULNESS, LABELS
from experiments.comparison.rows import first_answers, paired_rows
from experiments.forecast import JUDGE_ANSWER_TOKENS
from experiments.models import Judging
from experiments.views.compare import find_sides, page_context
from experiments.views.compare_display import Shown, query_for
from providers.models import ModelType, Provider

EARLIER = 10


class JudgeForm(forms.Form):
    provider = forms.ChoiceField()
    model = forms.CharField(widget=forms.TextInput({"list": "judge-models", "autocomplete": "off"}))
    limit = forms.IntegerField(label="Rows", min_value=1, help_text="A random sample. Each takes two calls.")
    max_tokens = forms.IntegerField(
        min_value=1,
        required=False,
        widget=forms.NumberInput({"placeholder": "Default"}),
        help_text="100 stops a small model that rambles. A reasoning model needs thousands.",
    )
    rubric = forms.CharField(
        label="What makes an answer better?",
        required=False,
        widget=forms.Textarea({"rows": 2, "placeholder": HELPFULNESS, "dir": "auto"}),
    )

    def __init__(self, data: Any, providers: list[Provider], rows: int = ROWS) -> None:
        super().__init__(data, initial={"limit": min(rows, ROWS)})
        self.fields["provider"] = forms.ChoiceField(choices=[(str(one.pk), one.name) for one in providers])
        self.models = sorted({model for provider in providers for model in provider.models_for(ModelType.LLM)})
        self.fields["model"].widget.attrs["placeholder"] = "Pick or type a name" if self.models else "Type its name"


@member(Role.VIEWER)
def pairwise_page(request: MemberRequest) -> HttpResponse:
    context = page_context(request, "judge")
    shown: Shown = context["shown"]
    baseline, candidate = context["sides"].values()
    providers = _judges(request)
    form = JudgeForm(request.POST if request.method == "POST" else None, providers, shown.summary.shared)
    if form.is_valid():
        with refusals_on(form):
            judge_pairs(baseline, candidate, Request.read(form.cleaned_data), actor=request.actor)
            return redirect(f"{request.path}?{query_for(baseline, candidate)}")
    judgings = list(Judging.objects.filter(comparison=shown.comparison).select_related("job")[:EARLIER])
    judging = next((one for one in judgings if str(one.pk) == request.GET.get("judging")), next(iter(judgings), None))
    if judging:
        form.initial.update(model_to_dict(judging, ["provider", "model", "max_tokens", "rubric"]))
    context |= {"form": form, "providers": providers, "judgings": judgings, "judging": judging}
    if judging and not judging.job.active:
        show = request.GET.get("show", "")
        preferences = judging.preferences.filter(winner=show) if show in LABELS else judging.preferences.all()
        window = Window.of(preferences.count(), request.GET, size=30)
        page = list(preferences[window.slice])
        rows = paired_rows(baseline, candidate, shown.comparison.lines[[one.line for one in page]])
        context |= {
            "show": show if show in LABELS else "",
            "filters": [
                ("", "All", judging.job.done),
                *((one, LABELS[one], n) for one, n in judging.counts.items() if n),
            ],
            "window": window,
            "rows": [replace(first_answers(row), judged=one) for row, one in zip(rows, page, strict=True)],
            "gap": judging.margin and WinGap.together([judging.margin])[0],
        }
    elif not judging:
        swapped = Judging.objects.filter(comparison__column=baseline.column, comparison__revision=baseline.revision)
        context["judged_swapped"] = swapped.filter(
            comparison__baseline_column=candidate.column, comparison__baseline_revision=candidate.revision
        ).exists()
    return render(request, "experiments/comparison/pairwise.html", context)


@member(Role.EDITOR)
@require_POST
def pairwise_cost(request: MemberRequest) -> HttpResponse:
    """Empty until the form is complete."""
    sides = find_sides(request.actor.project, request.GET)
    form = JudgeForm(request.POST, _judges(request))
    if form.is_valid():
        with refusals_on(form):
            forecast = forecast_pairs(*sides, Request.read(form.cleaned_data), actor=request.actor)
            context = {"forecast": forecast, "answer_tokens": JUDGE_ANSWER_TOKENS}
            return render(request, "experiments/setup/cost.html", context)
    return HttpResponse()


@member(Role.VIEWER)
def pairwise_progress(request: MemberRequest, pk: UUID) -> HttpResponse:
    """No win rate is shown until the end, so that nobody stops on a lucky streak."""
    job = get_object_or_404(Judging, job__project=request.actor.project, pk=pk).job
    if not job.active:
        return HttpResponseClientRefresh()
    return render(request, "experiments/comparison/progress.html", {"job": job})


@member(Role.EDITOR)
@require_POST
def pairwise_stop(request: MemberRequest, pk: UUID) -> HttpResponse:
    stop_judging(get_object_or_404(Judging, job__project=request.actor.project, pk=pk), actor=request.actor)
    return HttpResponseClientRefresh()


def _judges(request: MemberRequest) -> list[Provider]:
    providers = Provider.objects.filter(project=request.actor.project).prefetch_related("prices")
    return list(providers.exclude(kind=Provider.Kind.RECORDED))
