from django.db import models


class Role(models.TextChoices):
    """Each role has the rights of those before it."""

    VIEWER = "viewer"
    GRADER = "grader"
    EDITOR = "editor"
    APPROVER = "approver"
    ADMIN = "admin"

    def includes(self, other: "Role") -> bool:
        return Role.values.index(self) >= Role.values.index(other)

    def and_above(self) -> list["Role"]:
        return [role for role in Role if role.includes(self)]
