import time
from copy import copy

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render

from accounts.actions import people
from accounts.views.signing_in import PROVEN_AT, address_of, onward, password_field
from evalsite.pages.access import MemberRequest
from evalsite.pages.forms import refusals_on

PROOF_SECONDS = 3600


class AccountForm(forms.Form):
    name = forms.CharField(max_length=120, help_text="Shown beside what you write, and in the audit log.")
    email = forms.EmailField(widget=forms.EmailInput(attrs={"autocomplete": "username"}))
    password = password_field("New password", "new-password", required=False, help_text="At least 10 characters.")
    current = password_field(
        "Current password", "current-password", required=False, help_text="Needed to change your email or password."
    )


@login_required
def account(request: MemberRequest) -> HttpResponse:
    user = copy(request.user)  # so that a refused change does not show on the page
    form = AccountForm(request.POST or None, initial={"name": user.name, "email": user.email})
    form.fields["password"].required = user.needs_set_up
    if not user.has_usable_password() or time.time() - request.session.get(PROVEN_AT, 0) < PROOF_SECONDS:
        del form.fields["current"]
    if form.is_valid():
        with refusals_on(form):
            changes = dict(form.cleaned_data)
            current = changes.pop("current", None)
            guarded = current is not None and (changes["password"] or changes["email"].lower() != user.email)
            if guarded and not people.check_password(user.email, current, address=address_of(request)):
                raise ValidationError({"current": "That is not your current password."})
            people.update_account(user, **changes)
            update_session_auth_hash(request, user)
            messages.success(request, "Your account is saved.")
            return onward(request.GET.get("next"))
    return render(request, "accounts/account.html", {"form": form, "back": onward(request.GET.get("next"))["Location"]})
