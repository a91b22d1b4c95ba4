from itertools import count

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.text import slugify

from accounts.actor import Actor
from accounts.models import Membership, Project, User
from accounts.roles import Role
from history.audit import record
from history.storable import storable


@transaction.atomic
def create_project(name: str, *, user: User | None) -> Project:
    """Make a project with `user` as its admin, or with no member when made in the terminal."""
    if user and not user.may_create_projects:
        raise PermissionDenied("Only the owner, or an admin of a project, can create one.")
    project = Project(name=storable(name)[0].strip(), slug=_free_slug(name))
    if Project.objects.filter(name=project.name).exists():
        raise ValidationError({"name": f"There is already a project “{project.name}”."})
    project.full_clean()
    project.save()
    if user:
        Membership.objects.create(project=project, user=user, role=Role.ADMIN)
    record(Actor(project, Role.ADMIN, user.name if user else "Terminal", user), "project.created", project)
    return project


def _free_slug(name: str) -> str:
    base = slugify(name)[:120] or "project"
    slugs = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())
