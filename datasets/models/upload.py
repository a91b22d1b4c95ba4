import uuid

from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import Project
from datasets.models.dataset import Dataset
from history.fields import OrderedJSONField
from history.models import Authored


class WithoutContent(models.Manager["Upload"]):
    def get_queryset(self) -> models.QuerySet["Upload"]:
        return super().get_queryset().defer("content")


class Upload(Authored):
    """A file on its way into a dataset. It lies in the database, which is all that web and workers share."""

    class Status(models.TextChoices):
        STAGED = "staged"
        IMPORTING = "importing"
        DONE = "done"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    filename = models.TextField()
    size = models.PositiveIntegerField()
    content = models.BinaryField(help_text="Compressed, and emptied once it is imported.")
    name = models.TextField("dataset's name", blank=True)
    options = OrderedJSONField(default=dict)

    status = models.CharField(max_length=10, choices=Status, default=Status.STAGED)
    queued_at = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveSmallIntegerField(default=0)
    written = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0, help_text="The rows to write, once the file is read.")
    outcome = models.TextField(blank=True, help_text="What changed, or why nothing did.")
    dataset = models.ForeignKey(Dataset, models.CASCADE, null=True, blank=True, related_name="+")

    objects = WithoutContent()

    def __str__(self) -> str:
        return self.filename

    def get_absolute_url(self) -> str:
        return reverse("datasets:upload", args=[self.project.slug, self.pk])
