from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.actions import invitations, members
from accounts.actions.keys import KEY_ROLES, create_key, keys_of, revoke_key
from accounts.models import ApiKey, Invitation, Membership, digest_of
from accounts.roles import Role
from evalsite.api.endpoint import Endpoint
from evalsite.pages.links import full_address


class RoleIn(serializers.Serializer[Any]):
    role = serializers.ChoiceField(Role.choices)


class InvitationIn(RoleIn):
    email = serializers.EmailField(max_length=254)


class KeyIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    role = serializers.ChoiceField(KEY_ROLES)


class MemberOut(serializers.ModelSerializer[Membership]):
    id = serializers.IntegerField(source="user_id")
    name = serializers.CharField(source="user.name")
    email = serializers.CharField(source="user.email")

    class Meta:
        model = Membership
        fields = ["id", "name", "email", "role"]


class InvitationOut(serializers.ModelSerializer[Invitation]):
    class Meta:
        model = Invitation
        fields = ["id", "email", "role", "expires_at"]


class KeyOut(serializers.ModelSerializer[ApiKey]):
    role = serializers.CharField(source="access")
    made_by = serializers.CharField(source="user", allow_null=True)

    class Meta:
        model = ApiKey
        fields = ["id", "name", "role", "prefix", "made_by", "created_at", "revoked_at"]


class ThisProject(Endpoint):
    def get(self, request: Request) -> Response:
        project = self.actor.project
        url = full_address(request, project.get_absolute_url())
        return Response({"name": project.name, "url": url, "actor": self.actor.name, "role": self.actor.role})


class Members(Endpoint):
    def get(self, request: Request) -> Response:
        return self.page(self.actor.project.memberships.select_related("user"), MemberOut, "id")


class OneMember(Endpoint):
    writer = Role.ADMIN

    def patch(self, request: Request, user_id: int) -> Response:
        membership = get_object_or_404(self.actor.project.memberships, user_id=user_id)
        members.change_role(membership, Role(self.read(RoleIn)["role"]), actor=self.actor)
        membership.refresh_from_db()
        return Response(MemberOut(membership).data)

    def delete(self, request: Request, user_id: int) -> Response:
        members.remove_member(get_object_or_404(self.actor.project.memberships, user_id=user_id), actor=self.actor)
        return Response(status=204)


class Invitations(Endpoint):
    reader = writer = Role.ADMIN

    def get(self, request: Request) -> Response:
        return self.page(self.actor.project.invitations.all(), InvitationOut, "-id")

    def post(self, request: Request) -> Response:
        invitation, path, emailed = invitations.invite(**self.read(InvitationIn), actor=self.actor)
        link = full_address(request, path)
        return Response(InvitationOut(invitation).data | {"link": link, "emailed": emailed}, status=201)


class OneInvitation(Endpoint):
    writer = Role.ADMIN

    def delete(self, request: Request, pk: int) -> Response:
        invitations.withdraw(get_object_or_404(self.actor.project.invitations, pk=pk), actor=self.actor)
        return Response(status=204)


class Keys(Endpoint):
    writer = Role.VIEWER

    def get(self, request: Request) -> Response:
        return self.page(keys_of(self.actor), KeyOut, "-id")

    def post(self, request: Request) -> Response:
        secret = create_key(**self.read(KeyIn), actor=self.actor)
        return Response(KeyOut(ApiKey.objects.get(digest=digest_of(secret))).data | {"key": secret}, status=201)


class OneKey(Endpoint):
    writer = Role.VIEWER

    def delete(self, request: Request, pk: int) -> Response:
        revoke_key(get_object_or_404(keys_of(self.actor), pk=pk), actor=self.actor)
        return Response(status=204)
