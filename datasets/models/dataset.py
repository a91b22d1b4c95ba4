from typing import Any, Literal, NotRequired, TypedDict

from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse

from accounts.models import Named, not_found
from datasets.models.row import Row
from history.fields import OrderedJSONField
from history.models import Authored, RangedQuerySet
from media.references import Kind

ColumnRole = Literal["input", "metadata"]


class Field(TypedDict):
    """A column of a dataset. Rows store its values under `key`, so renaming it rewrites no row."""

    key: str
    name: str
    role: ColumnRole
    media: NotRequired[Kind]  # what it is for: chosen, or else taken from the first file that it was given


class Table(models.Model):
    """What a dataset and each of its snapshots have: columns and rows."""

    fields = OrderedJSONField(default=list, blank=True)
    row_count = models.PositiveIntegerField("rows", default=0)

    class Meta:
        abstract = True

    @property
    def rows(self) -> RangedQuerySet[Row]:
        """In order: a row's position is its index here."""
        raise NotImplementedError

    @property
    def keys(self) -> list[str]:
        return [field["key"] for field in self.fields]

    @property
    def input_keys(self) -> list[str]:
        return [field["key"] for field in self.fields if field["role"] == "input"]

    def by_name(self, values: dict[str, Any]) -> dict[str, Any]:
        """A row's values under today's names, in column order. A column that the row lacks is left out."""
        return {field["name"]: values[field["key"]] for field in self.fields if field["key"] in values}

    def field(self, name: str, blame: str = "column") -> Field:
        found: Field | None = next((field for field in self.fields if field["name"] == name), None)
        if found is None:
            raise ValidationError({blame: f"This dataset has no column “{name}”."})
        return found

    def row(self, scenario: int) -> Row:
        found = self.rows.filter(scenario=scenario).first()
        if found is None:
            raise ValidationError({"id": not_found(f"{self} has no row {scenario}.")})
        return found


class Dataset(Named, Table):
    """Its own columns and rows are the working version, which edits change and no run reads."""

    head = models.PositiveIntegerField(default=1, help_text="The number that the next snapshot will have.")
    changed = models.BooleanField(default=False, help_text="Whether anything differs from the last snapshot.")
    archived_at = models.DateTimeField(null=True, blank=True)
    fields_made = models.PositiveIntegerField(default=0, help_text="So that no column's key is used twice.")
    key_field = models.CharField(max_length=12, blank=True, help_text="The key of the column that identifies rows.")
    expected_name = models.TextField(blank=True, help_text="What its files call the Expected column.")

    def get_absolute_url(self) -> str:
        return reverse("datasets:detail", args=[self.project.slug, self.pk])

    @property
    def rows(self) -> RangedQuerySet[Row]:
        return Row.objects.current().filter(dataset_id=self.pk).order_by("rank")

    @property
    def version(self) -> int:
        """The number of the newest snapshot, or 0."""
        return self.head - 1

    @property
    def proposals(self) -> int:
        return self.rows.filter(proposal__isnull=False).count()

    @property
    def key_name(self) -> str:
        return next((field["name"] for field in self.fields if field["key"] == self.key_field), "")

    def new_field(self, name: str, role: ColumnRole = "input") -> Field:
        self.fields_made += 1
        return Field(key=f"c{self.fields_made}", name=name, role=role)

    def snapshot(self, number: int, blame: str = "version") -> "Snapshot":
        found = self.snapshots.filter(number=number).first()
        if found is None:
            raise ValidationError({blame: not_found(f"{self} has no version {number}.")})
        return found

    def at(self, number: int | None) -> Table:
        """That snapshot, or with no number the working version."""
        return self if number is None else self.snapshot(number)


class Snapshot(Authored, Table):
    """A version of a dataset. Rows carry the versions that they are valid in, so this is one insert at any size."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="snapshots")
    number = models.PositiveIntegerField()
    name = models.CharField(max_length=120, blank=True)
    note = models.TextField(blank=True)

    class Meta:
        verbose_name = "dataset version"
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="snapshot_number")]

    def __str__(self) -> str:
        return f"{self.dataset.name} v{self.number}"

    @property
    def rows(self) -> RangedQuerySet[Row]:
        return Row.objects.at(self.number).filter(dataset_id=self.dataset_id).order_by("rank")
