"""Who is acting, in which project, with which rights. Every action takes one."""

from dataclasses import dataclass
from typing import Self

from django.core.exceptions import PermissionDenied

from accounts.models import ApiKey, Membership, Project, User, digest_of
from accounts.roles import Role


@dataclass(frozen=True)
class Actor:
    project: Project
    role: Role
    name: str
    user: User | None = None
    key: ApiKey | None = None

    @classmethod
    def for_user(cls, user: User, project: Project) -> Self | None:
        role = _role_of(user, project)
        return None if role is None else cls(project, role, user.name, user)

    @classmethod
    def for_key(cls, secret: str) -> Self | None:
        """A key counts as the person who made it, and never has more rights than they have now."""
        keys = ApiKey.objects.select_related("project", "user")
        key = keys.filter(digest=digest_of(secret), revoked_at=None).first()
        if key is None:
            return None
        if key.user is None:
            return cls(key.project, Role(key.role), f"{key.name} (API key)", key=key)
        own = _role_of(key.user, key.project)
        if own is None:
            return None
        role = Role(key.role) if own.includes(Role(key.role)) else own
        return cls(key.project, role, f"{key.user.name} (via {key.name})", key.user, key)

    @classmethod
    def system(cls, project: Project, name: str = "Evalsite") -> Self:
        """A worker, or whoever runs the `evalsite` command."""
        return cls(project, Role.ADMIN, name)

    @property
    def signature(self) -> str:
        """For the audit log, which must tell apart two keys of one name."""
        return f"{self.name} {self.key.prefix}…" if self.key else self.name

    @property
    def can(self) -> dict[str, bool]:
        """For templates: `{% if actor.can.editor %}`."""
        return {role.value: self.role.includes(role) for role in Role}

    @property
    def is_application(self) -> bool:
        return self.key is not None and self.key.for_application

    def require(self, role: Role, project_id: int | None = None) -> None:
        """Refuse unless this actor has `role`, and the object acted on, whose project is given, is of their project."""
        if project_id not in (None, self.project.pk):
            raise PermissionDenied("That belongs to another project.")
        if self.is_application:
            raise PermissionDenied("An application’s key can only read prompts and send traces.")
        if not self.role.includes(role):
            raise PermissionDenied(f"This needs the {role} role, and yours is {self.role}.")


def _role_of(user: User, project: Project) -> Role | None:
    if not user.is_active:
        return None
    if user.is_owner:
        return Role.ADMIN
    role = Membership.objects.filter(user=user, project=project).values_list("role", flat=True).first()
    return Role(role) if role else None
