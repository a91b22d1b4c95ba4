from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.models import Project
from accounts.roles import Role
from alerts.actions import rules
from alerts.metrics import Metric, span_of
from alerts.models import MIN_SAMPLE, Channel, Rule
from evals.models import Eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on

WINDOWS = {1, 5, 15, 60, 360, 1440, 10_080, 43_200}
CHOICES = {
    Metric.PASS_RATE: "Pass rate falls below (%)",
    Metric.SCORE: "Mean score is worse than (0 to 1)",
    Metric.ERROR_RATE: "Error rate rises above (%)",
    Metric.SPEND: "Spend on scoring rises above ($)",
}


class RuleForm(forms.Form):
    name = forms.CharField(max_length=120, help_text="The title of its messages.")
    eval = forms.ModelChoiceField(Eval.objects.none(), empty_label=None)
    metric = forms.ChoiceField(label="Fire when", choices=list(CHOICES.items()))
    threshold = forms.FloatField(min_value=0, initial=90)
    window_minutes = forms.TypedChoiceField(label="In the last", coerce=int, initial=60)
    min_sample = forms.IntegerField(
        label="Minimum sample",
        min_value=1,
        required=False,
        help_text=f"With fewer results, it does not fire. By default {MIN_SAMPLE}, or 1 for spend.",
    )
    channels = forms.ModelMultipleChoiceField(
        Channel.objects.none(), required=False, widget=forms.CheckboxSelectMultiple
    )
    enabled = forms.BooleanField(label="On", help_text="Untick it to pause the rule.", required=False, initial=True)

    def __init__(self, project: Project, rule: Rule | None, data: QueryDict | None, initial: dict[str, Any]) -> None:
        if rule:
            initial = {name: getattr(rule, name) for name in ("eval", *rules.SETTINGS)}
            initial["channels"] = rule.channels.all()
            initial["threshold"] = f"{rule.threshold * (100 if rule.measure.is_rate else 1):.10g}"
        super().__init__(data, initial=initial)
        fields: dict[str, Any] = self.fields
        fields["eval"].queryset = Eval.objects.filter(project=project)
        fields["channels"].queryset = Channel.objects.filter(project=project)
        windows = sorted(WINDOWS | {initial.get("window_minutes", 60)})
        fields["window_minutes"].choices = [(minutes, span_of(minutes)) for minutes in windows]

    def settings(self) -> dict[str, Any]:
        given = self.cleaned_data
        return given | {"threshold": round(given["threshold"] / (100 if Metric(given["metric"]).is_rate else 1), 12)}


@member(Role.EDITOR)
def edit(request: MemberRequest, pk: UUID | None = None) -> HttpResponse:
    actor = request.actor
    rule = get_object_or_404(Rule, project=actor.project, pk=pk) if pk else None
    form = RuleForm(actor.project, rule, request.POST or None, initial={"eval": request.GET.get("eval")})
    if form.is_valid():
        with refusals_on(form):
            if rule:
                rules.update_rule(rule, **form.settings(), actor=actor)
            else:
                rules.create_rule(**form.settings(), actor=actor)
            return redirect("alerts:list", actor.project.slug)
    return render(request, "alerts/rule.html", {"form": form, "rule": rule})


@require_POST
@member(Role.EDITOR)
def delete(request: MemberRequest, pk: UUID) -> HttpResponse:
    rule = get_object_or_404(Rule, project=request.actor.project, pk=pk)
    rules.delete_rule(rule, actor=request.actor)
    messages.success(request, f"“{rule}” is deleted.")
    return redirect("alerts:list", request.actor.project.slug)
