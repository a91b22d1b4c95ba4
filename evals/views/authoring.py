from collections.abc import Sequence
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Role
from evals.actions import AUTHORED, author_eval
from evals.authoring import Case
from evals.models import Eval
from evals.views.reading import find_eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from history.models import AuditEntry
from providers.models import ModelType, Provider
from traces.spans import Level

EXAMPLE = "Skip answers that are not about refunds. Fail any that promises money back without an order number."


class WishForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"placeholder": "refund-policy"}))
    level = forms.ChoiceField(label="Scores each", choices=Level.choices)
    description = forms.CharField(
        label="What should it check?",
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"placeholder": EXAMPLE, "dir": "auto"}),
    )
    provider = forms.ChoiceField()
    model = forms.CharField(max_length=200, widget=forms.TextInput({"list": "models"}))


@member(Role.EDITOR)
def describe(request: MemberRequest, pk: UUID | None = None) -> HttpResponse:
    return authoring_page(request, find_eval(request, pk) if pk else None, cases=())


def authoring_page(request: MemberRequest, saved: Eval | None, cases: Sequence[Case]) -> HttpResponse:
    """`cases` are shown to the model beside the words, as examples of the right verdict."""
    project = request.actor.project
    providers = list(
        Provider.objects.filter(project=project).exclude(kind=Provider.Kind.RECORDED).prefetch_related("prices")
    )
    models = [model for provider in providers for model in provider.models_for(ModelType.LLM)]
    last = AuditEntry.objects.filter(project=project, action=AUTHORED).order_by("-id").first()
    form = WishForm(request.POST or None, initial=last.details if last else {"model": next(iter(models), "")})
    form.fields["provider"] = forms.ChoiceField(choices=[(provider.name, provider.name) for provider in providers])
    form.initial = {name: form.initial.get(name) for name in ("provider", "model")}
    if saved:
        del form.fields["name"], form.fields["level"]
        form.fields["description"].label = "What should change?"
    if form.is_valid():
        with refusals_on(form):
            given = ({"name": saved.name} if saved else {}) | form.cleaned_data
            if not saved and Eval.objects.filter(project=project, name=given["name"]).exists():
                raise ValidationError({"name": "An eval has this name already. Open it to describe a change."})
            version = author_eval(**given, cases=cases, actor=request.actor)
            messages.success(request, f"v{version.number} is saved as a draft. Read and test it before you rely on it.")
            return redirect(f"{version.eval.get_absolute_url()}?version={version.number}")
    context = {"eval": saved, "form": form, "providers": providers, "models": dict.fromkeys(models), "cases": cases}
    return render(request, "evals/describe.html", context)
