from django.db import models

APPLICATION = "application"  # in place of a role, for a key that can only read prompts and send traces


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

    @property
    def rights(self) -> str:
        return {
            Role.VIEWER: "Reads everything in the project.",
            Role.GRADER: "Also grades answers.",
            Role.EDITOR: "Also changes datasets, prompts and evals, and runs experiments.",
            Role.APPROVER: "Also promotes prompts to production.",
            Role.ADMIN: "Also manages providers, people and everyone’s keys.",
        }[self]
