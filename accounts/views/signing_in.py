import time

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.core.exceptions import NON_FIELD_ERRORS
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from accounts.actions import people
from accounts.links import ResetTokens, holder_of
from accounts.models import User
from evalsite.pages.forms import refusals_on

PROVEN_AT = "proven_at"


def password_field(label: str, autocomplete: str, *, required: bool = True, help_text: str = "") -> forms.CharField:
    widget = forms.PasswordInput(attrs={"autocomplete": autocomplete})
    return forms.CharField(
        label=label, max_length=1000, strip=False, required=required, help_text=help_text, widget=widget
    )


class EmailForm(forms.Form):
    email = forms.EmailField(widget=forms.EmailInput(attrs={"autofocus": True, "autocomplete": "username"}))


class SignInForm(EmailForm):
    password = password_field("Password", "current-password")


class NewPasswordForm(forms.Form):
    password = password_field("New password", "new-password", help_text="At least 10 characters.")


@never_cache
def sign_in(request: HttpRequest) -> HttpResponse:
    form = SignInForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            if user := people.check_password(**form.cleaned_data, address=address_of(request)):
                login(request, user)
                return onward(request.GET.get("next"))
            form.add_error(None, "That email and password do not match.")
    context = {"form": form, "single_sign_on": settings.OIDC_NAME, "next": request.GET.get("next", "")}
    return render(request, "accounts/sign_in.html", context, status=_status(form))


@require_GET
@never_cache
def follow_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if user := holder_of(user_id, token):
        sign_in_proven(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or has expired. “evalsite sign-in-link” prints a new one.")
    return onward(request.GET.get("next"))


def forgot_password(request: HttpRequest) -> HttpResponse:
    form = EmailForm(request.POST or None)
    if form.is_valid() and settings.SENDS_EMAIL:
        with refusals_on(form):
            people.request_reset(form.cleaned_data["email"], address=address_of(request))
            messages.success(request, "If that address has an account, a link is on its way.")
            return redirect("sign-in")
    context = {"form": form, "sends_email": settings.SENDS_EMAIL}
    return render(request, "accounts/forgot_password.html", context, status=_status(form))


@never_cache
def new_password(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = holder_of(user_id, token, ResetTokens)
    if user is None:
        messages.error(request, "That link has been used or has expired.")
        return redirect("forgot-password")
    form = NewPasswordForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            people.reset_password(user, form.cleaned_data["password"])
            login(request, user)
            return redirect("home")
    return render(request, "accounts/new_password.html", {"form": form, "holder": user})


def sign_in_proven(request: HttpRequest, user: User) -> None:
    """Sign in someone who came without a password, and so may choose one for a while without giving the old."""
    login(request, user)
    request.session[PROVEN_AT] = time.time()


def onward(address: str | None) -> HttpResponse:
    """Go on to a page of this site, and nowhere else."""
    if address and address.startswith("/") and address.isprintable() and url_has_allowed_host_and_scheme(address, None):
        return HttpResponseRedirect(address)
    return redirect("home")


def address_of(request: HttpRequest) -> str:
    return str(request.META.get("REMOTE_ADDR", ""))


def _status(form: forms.Form) -> int:
    return 429 if form.has_error(NON_FIELD_ERRORS, "throttled") else 200
