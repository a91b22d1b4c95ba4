"""OpenID Connect. allauth speaks the protocol and Evalsite picks the account. Imported only where it is configured."""

from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from requests import RequestException

from accounts.actions.invitations import admit_verified
from accounts.models import User
from accounts.views.signing_in import onward, sign_in_proven
from history.storable import storable


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        sociallogin.user.name = storable(str(data.get("name") or ""))[0].strip()
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        email = next((address.email for address in sociallogin.email_addresses if address.verified), None)
        if email is None:
            raise ImmediateHttpResponse(_refuse(request, "Your identity provider gave no verified email address."))
        before = User.objects.filter(email=email.lower()).first()
        user = admit_verified(email, (sociallogin.user.name or email)[:120])
        if user is None:
            raise ImmediateHttpResponse(_refuse(request, f"{email} has no account here. Ask an admin to invite you."))
        sign_in_proven(request, user)
        if before and before.has_usable_password() and not user.has_usable_password():
            messages.info(request, "Single sign-on has replaced your password. You can set a new one in your account.")
        raise ImmediateHttpResponse(onward(sociallogin.get_redirect_url(request)))

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> NoReturn:
        raise ImmediateHttpResponse(_refuse(request, "Single sign-on was cancelled or did not succeed."))


def _step(view: Callable[..., HttpResponse], request: HttpRequest, provider_id: str) -> HttpResponse:
    """Each fetches the discovery document, outside allauth's own handling of errors."""
    try:
        return view(request, provider_id)
    except RequestException:
        return _refuse(request, "Your identity provider cannot be reached.")


begin, finish = partial(_step, views.login), partial(_step, views.callback)


def _refuse(request: HttpRequest, cause: str) -> HttpResponse:
    messages.error(request, cause)
    return redirect("sign-in")
