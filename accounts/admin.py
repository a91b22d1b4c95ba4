from typing import Any, cast

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from accounts.actions import invitations, keys, members, people
from accounts.models import ApiKey, Attempt, Invitation, Membership, Project, User
from accounts.roles import Role
from evalsite.admin.records import OwnerRecords, ProjectRecords
from evalsite.pages.forms import refusals_as_messages
from evalsite.pages.links import full_address


@admin.register(User)
class UserAdmin(OwnerRecords):
    list_display = ["name", "email", "is_active", "is_owner", "last_login"]
    list_filter = ["is_active"]
    search_fields = ["name", "email"]
    exclude = ["password"]
    actions = ["sign_in_links", "deactivate", "reactivate"]

    @admin.action(description="Make one-time sign-in links")
    def sign_in_links(self, request: HttpRequest, users: QuerySet[User]) -> HttpResponse:
        paths = {user: people.issue_sign_in_link(user, owner=cast(User, request.user)) for user in users}
        links = [(user, full_address(request, f"{path}?next=/account/")) for user, path in paths.items()]
        context = self.admin_site.each_context(request) | {"title": "One-time sign-in links", "links": links}
        return TemplateResponse(request, "admin/sign_in_links.html", context)

    @admin.action(description="Deactivate")
    def deactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self._set_active(request, users, active=False)

    @admin.action(description="Reactivate")
    def reactivate(self, request: HttpRequest, users: QuerySet[User]) -> None:
        self._set_active(request, users, active=True)

    def _set_active(self, request: HttpRequest, users: QuerySet[User], active: bool) -> None:
        for user in users:
            with refusals_as_messages(request):
                people.set_active(user, active, owner=cast(User, request.user))


@admin.register(Attempt)
class AttemptAdmin(OwnerRecords):
    list_display = ["email", "address", "purpose", "at"]


@admin.register(Project)
class ProjectAdmin(ProjectRecords):
    project_path = "pk"
    list_display = ["name", "slug", "created_at"]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return []


@admin.register(Membership)
class MembershipAdmin(ProjectRecords):
    role = Role.ADMIN
    list_display = ["user", "project", "role"]
    list_filter = ["role"]
    actions = ["remove"]

    @admin.action(description="Remove from the project")
    def remove(self, request: HttpRequest, memberships: QuerySet[Membership]) -> None:
        for membership in memberships:
            with refusals_as_messages(request):
                members.remove_member(membership, actor=self.actor(request, membership.project))


@admin.register(Invitation)
class InvitationAdmin(ProjectRecords):
    role = Role.ADMIN
    list_display = ["email", "project", "role", "created_at"]
    exclude = ["digest"]
    actions = ["withdraw"]

    @admin.action(description="Withdraw")
    def withdraw(self, request: HttpRequest, chosen: QuerySet[Invitation]) -> None:
        for invitation in chosen:
            invitations.withdraw(invitation, actor=self.actor(request, invitation.project))


@admin.register(ApiKey)
class ApiKeyAdmin(ProjectRecords):
    role = Role.ADMIN
    list_display = ["name", "prefix", "project", "access", "user", "created_at", "revoked_at"]
    list_select_related = ["project", "user"]
    exclude = ["digest"]
    actions = ["revoke"]

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, chosen: QuerySet[ApiKey]) -> None:
        for key in chosen:
            keys.revoke_key(key, actor=self.actor(request, key.project))
