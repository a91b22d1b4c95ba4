from django.db import models
from django.urls import reverse
from django.utils import timezone

from media.references import Reference


class MediaFile(models.Model):
    """That a project holds these bytes. Only this record lets a reference be followed."""

    project = models.ForeignKey("accounts.Project", models.PROTECT, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    content_type = models.CharField(max_length=20)
    size = models.PositiveIntegerField()
    stored_at = models.DateTimeField(default=timezone.now)
    check_at = models.DateTimeField(db_index=True, help_text="When it is removed, if nothing refers to it then.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="media_once_by_content")]

    def __str__(self) -> str:
        return self.reference.description

    def get_absolute_url(self) -> str:
        return reverse("media:file", args=[self.project.slug, self.reference.filename])

    @property
    def reference(self) -> Reference:
        return Reference(self.content_type, self.digest)
