from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.links import full_address
from traces.actions.upkeep import change_settings
from traces.models import TraceSettings


class SettingsForm(forms.ModelForm[TraceSettings]):
    class Meta:
        model = TraceSettings
        fields = ["retention_days", "run_quiet_seconds", "conversation_quiet_seconds"]
        widgets = {"retention_days": forms.NumberInput(attrs={"placeholder": "For ever"})}


@member(Role.VIEWER)
def edit(request: MemberRequest) -> HttpResponse:
    form = SettingsForm(request.POST or None, instance=TraceSettings.of(request.actor.project))
    if form.is_valid():
        change_settings(**form.cleaned_data, actor=request.actor)
        messages.success(request, "The trace settings are saved.")
        return redirect("traces:settings", request.actor.project.slug)
    return render(request, "traces/settings.html", {"form": form, "endpoint": full_address(request, "/v1/traces")})
