from urllib.parse import urlsplit

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.core.exceptions import ValidationError
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.actions import invitations, members
from accounts.models import User
from accounts.roles import Role
from accounts.views.signing_in import password_field
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on
from evalsite.pages.links import full_address
from evalsite.server.hosts import LOOPBACK


class RoleForm(forms.Form):
    role = forms.TypedChoiceField(choices=Role.choices, coerce=Role, initial=Role.EDITOR)


class InviteForm(RoleForm):
    email = forms.EmailField(max_length=254, widget=forms.EmailInput(attrs={"placeholder": "name@example.com"}))


class NewcomerForm(forms.Form):
    name = forms.CharField(label="Your name", max_length=120, widget=forms.TextInput(attrs={"autofocus": True}))
    password = password_field("Choose a password", "new-password", help_text="At least 10 characters.")


@never_cache
@member(Role.VIEWER)
def people(request: MemberRequest) -> HttpResponse:
    project, issued = request.actor.project, None
    form = InviteForm(request.POST or None, initial={"role": request.GET.get("role", Role.EDITOR)})
    if request.method == "POST":
        request.actor.require(Role.ADMIN)
    if form.is_valid():
        with refusals_on(form):
            issued = invitations.invite(**form.cleaned_data, actor=request.actor)
            form = InviteForm()
    context = {
        "form": form,
        "issued": issued,
        "link": issued and full_address(request, issued.path),
        "only_here": urlsplit(full_address(request, "/")).hostname in LOOPBACK,
        "owners": User.objects.filter(is_owner=True),
        "members": project.memberships.filter(user__is_owner=False)
        .select_related("user")
        .order_by(Lower("user__name")),
        "invitations": project.invitations.order_by("-created_at"),
        "roles": list(Role),
    }
    return render(request, "accounts/people.html", context)


@require_POST
@member(Role.ADMIN)
def change_role(request: MemberRequest, user_id: int) -> HttpResponse:
    membership = get_object_or_404(request.actor.project.memberships, user_id=user_id)
    form = RoleForm(request.POST)
    with refusals_as_messages(request):
        if not form.is_valid():
            raise ValidationError("Choose a role.")
        members.change_role(membership, form.cleaned_data["role"], actor=request.actor)
        messages.success(request, f"{membership.user} now has the {form.cleaned_data['role']} role.")
    return redirect("accounts:people", request.actor.project.slug)


@require_POST
@member(Role.ADMIN)
def remove(request: MemberRequest, user_id: int) -> HttpResponse:
    membership = get_object_or_404(request.actor.project.memberships, user_id=user_id)
    with refusals_as_messages(request):
        members.remove_member(membership, actor=request.actor)
        messages.success(request, f"{membership.user} is no longer a member, and their keys are revoked.")
        if membership.user == request.user:
            return redirect("home")
    return redirect("accounts:people", request.actor.project.slug)


@require_POST
@member(Role.ADMIN)
def withdraw(request: MemberRequest, pk: int) -> HttpResponse:
    invitations.withdraw(get_object_or_404(request.actor.project.invitations, pk=pk), actor=request.actor)
    return redirect("accounts:people", request.actor.project.slug)


@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.open_invitation(token)
    if invitation is None:
        return render(request, "accounts/join.html", status=404)
    form = NewcomerForm(request.POST or None)
    has_account = User.objects.filter(email=invitation.email).exists()
    if request.method == "POST" and isinstance(request.user, User):
        invitations.accept(invitation, user=request.user)
        return redirect(invitation.project)
    if not has_account and form.is_valid():
        with refusals_on(form):
            login(request, invitations.accept_as_newcomer(invitation, **form.cleaned_data))
            return redirect(invitation.project)
    context = {"invitation": invitation, "role": Role(invitation.role), "form": form, "has_account": has_account}
    return render(request, "accounts/join.html", context | {"single_sign_on": settings.OIDC_NAME})
