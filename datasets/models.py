from typing import Any, Literal, TypedDict

from django.db import models
from django.urls import reverse

from accounts.models import Named
from history.fields import OrderedJSONField
from history.models import Authored, Ranged, RangedQuerySet


class Field(TypedDict):
    """A column of a dataset. Rows store its values under `key`, so renaming it rewrites no row."""

    key: str
    name: str
    role: Literal["input", "metadata"]


class Table(models.Model):
    """What a dataset and each of its snapshots have: columns and a number of rows."""

    fields = OrderedJSONField(default=list, blank=True)
    row_count = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    def by_name(self, values: dict[str, Any]) -> dict[str, Any]:
        """A row's values under today's names, in column order. A column that the row lacks is left out."""
        return {field["name"]: values[field["key"]] for field in self.fields if field["key"] in values}


class Dataset(Named, Table):
    head = models.PositiveIntegerField(default=1, help_text="The number that the next snapshot will have.")
    changed = models.BooleanField(default=False, help_text="Whether anything differs from the last snapshot.")
    archived_at = models.DateTimeField(null=True, blank=True)

    def get_absolute_url(self) -> str:
        return reverse("datasets:detail", args=[self.project.slug, self.pk])


class Snapshot(Authored, Table):
    """A version of a dataset. Rows carry the versions that they are valid in, so this is one insert at any size."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="snapshots")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=120, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="snapshot_number")]

    def __str__(self) -> str:
        return f"{self.dataset.name} v{self.number}"

    @property
    def rows(self) -> RangedQuerySet["Row"]:
        """In order: a row's position is its index here."""
        return Row.objects.at(self.number).filter(dataset_id=self.dataset_id).order_by("rank")


class Row(Ranged):
    """A row as it stood in a range of versions. An edit ends it and adds another with the same `scenario`."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    scenario = models.BigIntegerField(help_text="The id that people see. No two datasets share one.")
    rank = models.BigIntegerField(help_text="Orders the rows, with gaps.")
    values = OrderedJSONField()
    expected = OrderedJSONField(null=True, blank=True, help_text="Ground truth: confirmed labels only.")
    repaired = models.BooleanField(default=False, help_text="Whether unstorable characters were replaced.")

    objects = RangedQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["dataset", "rank"], include=["valid_from", "valid_to", "id"], name="row_order")]

    def __str__(self) -> str:
        return f"Row {self.scenario}"
