from typing import Any, Self, TypeVar

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from history.fields import OrderedJSONField


class AuditEntry(models.Model):
    """Who did what. A trigger refuses every UPDATE and DELETE on this table."""

    project = models.ForeignKey("accounts.Project", models.PROTECT, related_name="+", db_index=False)
    at = models.DateTimeField(default=timezone.now)
    actor = models.TextField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=60)
    target = models.TextField(help_text="The name that the object had then.")
    target_id = models.CharField(max_length=40)
    details = OrderedJSONField(default=dict)

    class Meta:
        verbose_name_plural = "audit log"
        indexes = [models.Index(fields=["project", "-id"])]

    def __str__(self) -> str:
        return f"{self.action}: {self.target}"


class Authored(models.Model):
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    author_name = models.TextField(help_text="The person, key or process, as named then.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True


class Version(Authored):
    """A numbered state of something that is never changed, only followed by the next."""

    number = models.PositiveIntegerField()
    note = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, db_index=True)

    class Meta:
        abstract = True

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A version never changes: write the next one.")
        super().save(*args, **kwargs)

    @property
    def version_hash(self) -> str:
        """The API's word for it."""
        return self.fingerprint


R = TypeVar("R", bound="Ranged")


class RangedQuerySet(models.QuerySet[R]):
    def current(self) -> Self:
        return self.filter(valid_to=None)

    def at(self, number: int) -> Self:
        return self.filter(Q(valid_to=None) | Q(valid_to__gt=number), valid_from__lte=number)


class Ranged(models.Model):
    """A record that belongs to its parent's versions from `valid_from` up to, and not including, `valid_to`.

    A change ends one record and adds another, so every earlier version still reads as it did.
    """

    valid_from = models.PositiveIntegerField()
    valid_to = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        abstract = True

    def is_in(self, number: int) -> bool:
        return self.valid_from <= number and (self.valid_to is None or number < self.valid_to)
