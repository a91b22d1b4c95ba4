from datetime import datetime
from functools import partial
from typing import Any, Literal

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.actions import invitations, members
from accounts.actions.keys import KEY_ROLES, create_key, keys_of, revoke_key
from accounts.models import ApiKey, Membership, digest_of
from accounts.roles import Role
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, filled
from evalsite.pages.links import full_address


class RoleIn(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.choices)


class ProjectJson(TypedDict):
    """`actor` and `role` are the key's."""

    name: str
    url: str
    actor: str
    role: Role


class MemberJson(TypedDict):
    id: int
    name: str
    email: str
    role: Role


class InvitationJson(TypedDict):
    id: int
    email: str
    role: Role
    expires_at: datetime


class NewInvitationJson(InvitationJson):
    link: str
    emailed: bool


class KeyJson(TypedDict):
    id: int
    name: str
    role: Role | Literal["application"]
    prefix: str
    made_by: str | None
    created_at: datetime
    revoked_at: datetime | None


class NewKeyJson(KeyJson):
    """`key` is given only this once."""

    key: str


def member_json(membership: Membership) -> MemberJson:
    return filled(MemberJson, membership.user, role=membership.role)


def key_json(key: ApiKey) -> KeyJson:
    return filled(KeyJson, key, role=key.access, made_by=key.user and str(key.user))


class InvitationIn(RoleIn):
    email = serializers.EmailField(max_length=254)


class KeyIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    role = serializers.ChoiceField(KEY_ROLES)


class ThisProject(Endpoint):
    def get(self, request: Request) -> ProjectJson:
        """Get the project."""
        project = self.actor.project
        url = full_address(request, project.get_absolute_url())
        return {"name": project.name, "url": url, "actor": self.actor.name, "role": self.actor.role}


class Members(Endpoint):
    def get(self, request: Request) -> Page[MemberJson]:
        """List members."""
        return self.paged(self.actor.project.memberships.select_related("user"), member_json, "id")


class OneMember(Endpoint):
    writer = Role.ADMIN

    def patch(self, request: Request, user_id: int, body: Body[RoleIn]) -> MemberJson:
        """Change a member's role."""
        membership = get_object_or_404(self.actor.project.memberships, user_id=user_id)
        members.change_role(membership, Role(body.read()["role"]), actor=self.actor)
        membership.refresh_from_db()
        return member_json(membership)

    def delete(self, request: Request, user_id: int) -> None:
        """Remove a member."""
        members.remove_member(get_object_or_404(self.actor.project.memberships, user_id=user_id), actor=self.actor)


class Invitations(Endpoint):
    reader = writer = Role.ADMIN

    def get(self, request: Request) -> Page[InvitationJson]:
        """List invitations."""
        return self.paged(self.actor.project.invitations.all(), partial(filled, InvitationJson), "-id")

    def post(self, request: Request, body: Body[InvitationIn]) -> Created[NewInvitationJson]:
        """Invite a person."""
        invitation, path, emailed = invitations.invite(**body.read(), actor=self.actor)
        link = full_address(request, path)
        return filled(NewInvitationJson, invitation, link=link, emailed=emailed)


class OneInvitation(Endpoint):
    writer = Role.ADMIN

    def delete(self, request: Request, pk: int) -> None:
        """Withdraw an invitation."""
        invitations.withdraw(get_object_or_404(self.actor.project.invitations, pk=pk), actor=self.actor)


class Keys(Endpoint):
    writer = Role.VIEWER

    def get(self, request: Request) -> Page[KeyJson]:
        """List keys."""
        return self.paged(keys_of(self.actor), key_json, "-id")

    def post(self, request: Request, body: Body[KeyIn]) -> Created[NewKeyJson]:
        """Create a key."""
        secret = create_key(**body.read(), actor=self.actor)
        return {**key_json(ApiKey.objects.get(digest=digest_of(secret))), "key": secret}


class OneKey(Endpoint):
    writer = Role.VIEWER

    def delete(self, request: Request, pk: int) -> None:
        """Revoke a key."""
        revoke_key(get_object_or_404(keys_of(self.actor), pk=pk), actor=self.actor)
