from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from accounts.links import holder_of


@require_GET
def follow_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    if user := holder_of(user_id, token):
        login(request, user)
    elif not request.user.is_authenticated:
        messages.error(request, "That link has been used or has expired. `evalsite sign-in-link` prints a new one.")
    return redirect("home")
