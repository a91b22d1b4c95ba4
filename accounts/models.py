import hashlib
import uuid
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Self, TypeVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.roles import APPLICATION, Role
from history.fields import REORDERING

INVITATION_LIFE = timedelta(days=7)


def digest_of(secret: str) -> str:
    """All that is kept of a key or an invitation's token. Each is 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


class User(AbstractBaseUser):
    email = models.EmailField(unique=True, help_text="Empty until the owner has set up their account.")
    email_confirmed = models.BooleanField(default=False, help_text="By an emailed link, or by single sign-on.")
    name = models.CharField(max_length=120)
    is_active = models.BooleanField(default=True)
    is_owner = models.BooleanField(default=False, help_text="Runs this instance, and is an admin of every project.")

    USERNAME_FIELD = EMAIL_FIELD = "email"
    objects = BaseUserManager()

    def __str__(self) -> str:
        return self.name

    def projects(self, role: Role = Role.VIEWER) -> models.QuerySet["Project"]:
        """The projects in which this person has at least `role`."""
        if self.is_owner:
            return Project.objects.all()
        return Project.objects.filter(memberships__user=self, memberships__role__in=role.and_above())

    @property
    def may_create_projects(self) -> bool:
        """An admin decides which addresses the server calls, so nobody becomes one unless they are one already."""
        return self.is_owner or self.projects(Role.ADMIN).exists()

    @property
    def needs_set_up(self) -> bool:
        """Whether this person could get back in only by a link from the terminal."""
        return not self.email or not (self.has_usable_password() or self.email_confirmed)


class Project(models.Model):
    name = models.CharField(max_length=120, unique=True)
    slug = models.SlugField(max_length=140, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("accounts:home", args=[self.slug])


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_person")]

    def __str__(self) -> str:
        return str(self.user)


class Invitation(models.Model):
    """A role for whoever brings the link and has this email address. It is deleted once accepted."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=20, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    inviter = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "email"], name="one_invitation_per_address")]

    def __str__(self) -> str:
        return self.email

    @property
    def expires_at(self) -> datetime:
        return self.created_at + INVITATION_LIFE

    @property
    def expired(self) -> bool:
        return self.expires_at < timezone.now()


class Attempt(models.Model):
    """A recent wrong password, or request for a reset link. See accounts.throttle."""

    purpose = models.CharField(max_length=20)
    email = models.TextField(db_index=True)
    address = models.TextField(db_index=True)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"{self.email} from {self.address}"


class ApiKey(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="keys")
    name = models.CharField(max_length=120)
    role = models.CharField(max_length=20, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    for_application = models.BooleanField(default=False, help_text="It can only read prompts and send traces.")
    prefix = models.CharField(max_length=12)
    user = models.ForeignKey(User, models.CASCADE, null=True, blank=True, help_text="Empty if made in the terminal.")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return f"{self.name} ({self.prefix}…)"

    @property
    def access(self) -> str:
        return APPLICATION if self.for_application else self.role


M = TypeVar("M", bound=models.Model)


class Named(models.Model):
    """Something of a project's that people and the API refer to by name or by id."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE)
    name = models.CharField(
        max_length=120,
        validators=[RegexValidator(r"[/\x00-\x1f]", "A name cannot hold a slash or a line break.", inverse_match=True)],
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="%(app_label)s_%(class)s_name")]

    def __str__(self) -> str:
        return self.name

    def clean_fields(self, exclude: Collection[str] | None = None) -> None:
        """Where an unknown name makes something new, another project's id is refused. Nor can a name shadow an id."""
        super().clean_fields(exclude)
        if REORDERING.search(self.name or ""):
            raise ValidationError({"name": "A name cannot hold a character that overrides the direction of text."})
        if self.name in (".", ".."):  # HTTP clients resolve these away in an address
            raise ValidationError({"name": "A name needs more than dots."})
        with suppress(ValueError):
            if type(self)._default_manager.filter(pk=uuid.UUID(self.name)).exists():
                raise ValidationError({"name": f"“{self.name}” is an id, and cannot be a name."})

    def locked(self) -> Self:
        """As it now stands, which nobody else can change until the transaction ends."""
        current = type(self)._default_manager.select_for_update(no_key=True).filter(pk=self.pk).first()
        if current is None:
            raise ValidationError({NON_FIELD_ERRORS: not_found(f"“{self}” has been deleted.")})
        return current

    def check_name(self) -> None:
        """Inside the transaction that saves it, so that two at once cannot take one name."""
        Project.objects.select_for_update(no_key=True).get(pk=self.project_id)
        if type(self)._default_manager.filter(project=self.project_id, name=self.name).exclude(pk=self.pk).exists():
            raise ValidationError({"name": f"This project already has a {self._meta.verbose_name} “{self.name}”."})

    @classmethod
    def find(cls, project: Project, reference: str, field: str = "name") -> Self:
        """Look up by name or id. The error, which the API answers with 404, blames `field`."""
        found = cls._default_manager.filter(name_or_id(reference), project=project).first()
        if found is None:
            raise ValidationError({field: not_found(f"This project has no {cls._meta.verbose_name} “{reference}”.")})
        found.project = project
        return found

    def _numbered(self, versions: models.QuerySet[M], number: int | None) -> M:
        """The one of its versions with this number, or else the first."""
        found = (versions if number is None else versions.filter(number=number)).first()
        if found is None:
            message = f"“{self.name}” has no {'published version' if number is None else f'version {number}'}."
            raise ValidationError({"version": not_found(message)})
        return found


def name_or_id(reference: str) -> Q:
    with suppress(ValueError):
        return Q(name=reference) | Q(id=uuid.UUID(reference))
    return Q(name=reference)


def not_found(message: str) -> ValidationError:
    return ValidationError(message, code="not_found")
