"""An invitation gives a role, never an account that exists: whoever has one must be signed in to it to accept."""

import secrets
from typing import NamedTuple

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from accounts import mail
from accounts.actions.people import confirm_email, create_account
from accounts.actor import Actor
from accounts.models import INVITATION_LIFE, Invitation, Membership, User, digest_of
from accounts.roles import Role
from history.audit import record


class Issued(NamedTuple):
    invitation: Invitation
    path: str  # which cannot be read again
    emailed: bool


def invite(email: str, role: Role, *, actor: Actor) -> Issued:
    """Inviting an address again replaces its link."""
    actor.require(Role.ADMIN)
    email, token = email.lower(), secrets.token_urlsafe(32)
    if actor.project.memberships.filter(user__email=email).exists():
        raise ValidationError({"email": f"{email} is already a member."})
    terms = {"role": role, "digest": digest_of(token), "inviter": actor.user, "created_at": timezone.now()}
    with transaction.atomic():
        invitation, _ = Invitation.objects.update_or_create(project=actor.project, email=email, defaults=terms)
        record(actor, "member.invited", invitation, role=role)
    path = reverse("invitation", args=[token])
    subject = f"Join {actor.project} on Evalsite"
    return Issued(
        invitation, path, mail.send_link(email, subject, "accounts/invitation.txt", path, invitation=invitation)
    )


@transaction.atomic
def withdraw(invitation: Invitation, *, actor: Actor) -> None:
    actor.require(Role.ADMIN, invitation.project_id)
    record(actor, "invitation.withdrawn", invitation, role=invitation.role)
    invitation.delete()


def open_invitation(token: str) -> Invitation | None:
    return _open().filter(digest=digest_of(token)).first()


@transaction.atomic
def accept(invitation: Invitation, *, user: User) -> None:
    if user.email != invitation.email:
        raise PermissionDenied(f"This invitation is for {invitation.email}.")
    deleted, _ = _open().filter(digest=invitation.digest).delete()
    if not deleted:
        raise PermissionDenied("This invitation has been used or withdrawn.")
    role = Role(invitation.role)
    Membership.objects.get_or_create(project=invitation.project, user=user, defaults={"role": role})
    joiner = Actor(invitation.project, role, user.name, user)
    record(joiner, "member.joined", user, email=user.email, before={"role": None}, after={"role": role})


@transaction.atomic
def accept_as_newcomer(invitation: Invitation, *, name: str, password: str) -> User:
    user = create_account(invitation.email, name, password)
    accept(invitation, user=user)
    return user


@transaction.atomic
def admit_verified(email: str, name: str) -> User | None:
    """The account for an address that single sign-on vouches for. A newcomer needs an invitation, but not its link."""
    user = User.objects.filter(email=email.lower()).first()
    if user is None and (invitations := list(_open().filter(email=email.lower()))):
        user = create_account(email, name, None)
        for invitation in invitations:
            accept(invitation, user=user)
    if user is None or not user.is_active:
        return None
    confirm_email(user)
    return user


def _open() -> QuerySet[Invitation]:
    recent = Invitation.objects.filter(created_at__gt=timezone.now() - INVITATION_LIFE)
    return recent.exclude(inviter__is_active=False).select_related("project")
