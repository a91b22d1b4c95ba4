from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Role
from datasets.models import Dataset
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from promotions.actions.policy import set_policy
from promotions.models import Policy


class PolicyForm(forms.Form):
    second_person = forms.BooleanField(
        label="Require a second person",
        required=False,
        help_text="Nobody approves their own request, by page or by key. This cannot be overridden.",
    )
    dataset = forms.ChoiceField(label="Required dataset", required=False)
    min_rows = forms.IntegerField(label="Minimum rows scored", required=False, min_value=1)
    min_pass_rate = forms.FloatField(label="Minimum pass rate, in percent", required=False, min_value=0, max_value=100)

    def clean_min_pass_rate(self) -> float | None:
        percent: float | None = self.cleaned_data["min_pass_rate"]
        return percent and round(percent / 100, 10)


@member(Role.ADMIN)
def edit(request: MemberRequest) -> HttpResponse:
    project = request.actor.project
    policy = Policy.of(project)
    percent = policy.min_pass_rate and f"{policy.min_pass_rate * 100:g}"
    initial: dict[str, Any] = policy.as_json() | {"dataset": policy.dataset_id, "min_pass_rate": percent}
    form = PolicyForm(request.POST if request.method == "POST" else None, initial=initial)
    datasets = Dataset.objects.filter(project=project).values_list("pk", "name")
    form.fields["dataset"].choices = [("", "Any"), *datasets]  # type: ignore[attr-defined]
    if form.is_valid():
        with refusals_on(form):
            set_policy(form.cleaned_data, actor=request.actor)
            messages.success(request, "The policy is saved.")
            return redirect("promotions:list", project.slug)
    return render(request, "promotions/policy.html", {"form": form})
