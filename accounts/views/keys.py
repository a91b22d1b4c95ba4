from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.actions.keys import create_key, keys_of, revoke_key, roles_for_keys
from accounts.actor import Actor
from accounts.roles import APPLICATION, Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from evalsite.pages.links import full_address
from evalsite.pages.paging import Window


def key_form(actor: Actor) -> type[forms.Form]:
    labels = {APPLICATION: "Application: read prompts, send traces"}
    choices = [(role, labels.get(role, role.capitalize())) for role in roles_for_keys(actor)]

    class KeyForm(forms.Form):
        name = forms.CharField(max_length=120, widget=forms.TextInput(attrs={"placeholder": "Nightly CI"}))
        role = forms.ChoiceField(label="Access", choices=choices, initial=Role.EDITOR)

    return KeyForm


@never_cache
@member(Role.VIEWER)
def keys(request: MemberRequest) -> HttpResponse:
    blank = key_form(request.actor)
    form, secret = blank(request.POST or None, initial={"role": request.GET.get("role", Role.EDITOR)}), None
    if form.is_valid():
        with refusals_on(form):
            secret = create_key(**form.cleaned_data, actor=request.actor)
            form = blank()
    listed = keys_of(request.actor).order_by(F("revoked_at").desc(nulls_first=True), "-pk")
    window = Window.of(listed.count(), request.GET)
    context = {"form": form, "secret": secret, "keys": listed[window.slice], "window": window}
    return render(request, "accounts/keys.html", context | {"api": full_address(request, "/api/v1")})


@require_POST
@member(Role.VIEWER)
def revoke(request: MemberRequest, pk: int) -> HttpResponse:
    key = get_object_or_404(keys_of(request.actor), pk=pk)
    revoke_key(key, actor=request.actor)
    messages.success(request, f"The key “{key.name}” no longer works.")
    return redirect("accounts:keys", request.actor.project.slug)
