from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from accounts.roles import Role
from agents.actions import services as actions
from agents.models import Agent, Service
from agents.trying import try_service
from evals.views.parts import ObjectField
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on


class ServiceForm(forms.Form):
    name = forms.CharField(max_length=120)
    url = forms.CharField(
        label="URL",
        help_text="It is sent JSON by POST, from the machine that runs Evalsite.",
        widget=forms.TextInput({"placeholder": "https://support.example.com/answer", "inputmode": "url"}),
    )
    secret = forms.CharField(
        required=False,
        help_text="The header's whole value, such as “Bearer abc123”. Stored encrypted, and never shown again.",
        widget=forms.PasswordInput({"autocomplete": "new-password", "hx-preserve": "true"}),
    )
    remove_secret = forms.BooleanField(label="Remove the stored secret", required=False)
    header = forms.CharField(label="Header that carries the secret", initial="Authorization")
    max_concurrency = forms.IntegerField(
        label="Most calls at once", required=False, help_text="Over all runs. Leave it empty for no cap."
    )
    timeout_seconds = forms.IntegerField(label="Seconds to wait for an answer", initial=60)

    def __init__(self, data: Any, service: Service | None) -> None:
        super().__init__(data, initial=vars(service) if service else None)
        if service and service.has_secret:
            self.fields["secret"].help_text = "A secret is stored. Leave this empty to keep it, unless the URL changes."
        else:
            del self.fields["remove_secret"]

    def settings(self) -> dict[str, Any]:
        settings = dict(self.cleaned_data)
        removed = settings.pop("remove_secret", False)
        return settings | {"secret": settings["secret"] or ("" if removed else None)}


class RowForm(forms.Form):
    inputs = ObjectField(label="A row's columns", initial='{"question": "Where is my order?"}', required=False)


@member(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    return render(request, "agents/services.html", {"services": Service.objects.filter(project=request.actor.project)})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    service, form = _service(request, pk), RowForm(request.POST or None)
    context = {
        "service": service,
        "form": form,
        "tried": form.is_valid() and try_service(service, form.cleaned_data["inputs"] or {}, actor=request.actor),
        "agents": Agent.objects.filter(pk__in=actions.versions_calling(service).values("agent")),
    }
    return render(request, "agents/service.html", context)


@member(Role.ADMIN)
def edit(request: MemberRequest, pk: UUID | None = None) -> HttpResponse:
    service = _service(request, pk) if pk else None
    form = ServiceForm(request.POST or None, service)
    if form.is_valid():
        with refusals_on(form):
            if service:
                saved = actions.update_service(service, **form.settings(), actor=request.actor)
            else:
                saved = actions.create_service(**form.settings(), actor=request.actor)
            messages.success(request, f"“{saved}” is saved.")
            return HttpResponseClientRedirect(saved.get_absolute_url()) if request.htmx else redirect(saved)
    return render(request, "agents/service_form.html", {"form": form, "service": service})


@require_POST
@member(Role.ADMIN)
def delete(request: MemberRequest, pk: UUID) -> HttpResponse:
    service = _service(request, pk)
    with refusals_as_messages(request):
        actions.delete_service(service, actor=request.actor)
        messages.success(request, f"“{service}” is deleted.")
        return redirect("agents:services", request.actor.project.slug)
    return redirect(service)


def _service(request: MemberRequest, pk: UUID) -> Service:
    return get_object_or_404(Service, project=request.actor.project, pk=pk)
