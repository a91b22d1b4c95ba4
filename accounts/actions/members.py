from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actions.invitations import withdraw
from accounts.actions.keys import revoke_key
from accounts.actor import Actor
from accounts.models import Membership, Project, not_found
from accounts.roles import Role
from history.audit import record


@transaction.atomic
def change_role(membership: Membership, role: Role, *, actor: Actor) -> None:
    membership = _locked(membership, actor)
    before = membership.role
    if before == role:
        return
    _step_down(membership, actor)
    membership.role = role
    membership.save(update_fields=["role"])
    record(actor, "member.role_changed", membership.user, before={"role": before}, after={"role": role})


@transaction.atomic
def remove_member(membership: Membership, *, actor: Actor) -> None:
    """Their keys are revoked, so that a later invitation does not bring those back to life."""
    membership = _locked(membership, actor)
    _step_down(membership, actor)
    for key in actor.project.keys.filter(user=membership.user, revoked_at=None):
        revoke_key(key, actor=actor)
    record(actor, "member.removed", membership.user, before={"role": membership.role}, after={"role": None})
    membership.delete()


def _locked(membership: Membership, actor: Actor) -> Membership:
    """One change of a project's members at a time, so that two admins cannot remove each other."""
    actor.require(Role.ADMIN, membership.project_id)
    Project.objects.select_for_update(no_key=True).get(pk=membership.project_id)
    current = Membership.objects.select_related("user").filter(pk=membership.pk).first()
    if current is None:
        raise ValidationError({"member": not_found("They have already been removed.")})
    if current.user.is_owner:
        raise ValidationError({"role": "The instance’s owner is an admin of every project."})
    return current


def _step_down(membership: Membership, actor: Actor) -> None:
    if membership.role != Role.ADMIN:
        return
    project = membership.project
    if not project.memberships.filter(role=Role.ADMIN, user__is_active=True).exclude(pk=membership.pk).exists():
        raise ValidationError({"role": f"{membership.user} is the last admin. Make someone else an admin first."})
    for invitation in project.invitations.filter(inviter=membership.user):
        withdraw(invitation, actor=actor)  # they hold the link, and could come back by it
