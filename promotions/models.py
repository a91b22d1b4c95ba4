import uuid
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from typing_extensions import TypedDict

from accounts.models import Project
from datasets.models import Dataset
from experiments.comparison.sides import Side
from experiments.models import Column, Comparison, Revision
from history.fields import OrderedJSONField
from history.models import Authored
from promotions.findings import Finding
from prompts.models import Prompt, PromptVersion


class PolicyJson(TypedDict):
    second_person: bool
    dataset: str | None
    min_rows: int | None
    min_pass_rate: float | None


class Policy(models.Model):
    """What a project asks of a promotion. One that has none stored asks nothing."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="+")
    second_person = models.BooleanField(default=False, help_text="Nobody may approve their own request.")
    dataset = models.ForeignKey(Dataset, models.PROTECT, null=True, blank=True, related_name="+")
    min_rows = models.PositiveIntegerField("minimum rows", null=True, blank=True)
    min_pass_rate = models.FloatField(
        "minimum pass rate", null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1)]
    )

    class Meta:
        verbose_name_plural = "policies"

    def __str__(self) -> str:
        return "promotion policy"

    @classmethod
    def of(cls, project: Project) -> "Policy":
        return cls.objects.select_related("dataset").filter(project=project).first() or cls(project=project)

    def as_json(self) -> PolicyJson:
        return {
            "second_person": self.second_person,
            "dataset": self.dataset.name if self.dataset else None,
            "min_rows": self.min_rows,
            "min_pass_rate": self.min_pass_rate,
        }


class ReviewQuerySet(models.QuerySet["Review"]):
    def whole(self) -> Self:
        """With all that a list says of a review, in one query."""
        related = ("project", "version__prompt", "replaces", "revision__experiment", "comparison")
        bulky = [f"{version}__{field}" for version in ("version", "replaces") for field in ("messages", "params")]
        return self.select_related(*related).defer("comparison__packed_lines", *bulky)

    def standing(self, prompt: Prompt) -> "Review | None":
        """The promotion that put today's version into production."""
        return self.filter(version__prompt=prompt, status=Review.Status.PROMOTED).order_by("-decided_at").first()


class Review(Authored):
    """A request to put a version into production, with its evidence as it stood, and what became of it."""

    class Status(models.TextChoices):
        PENDING = "pending"
        PROMOTED = "promoted"
        REJECTED = "rejected"
        WITHDRAWN = "withdrawn"
        STALE = "stale"
        ROLLED_BACK = "rolled_back", "Rolled back"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(PromptVersion, models.PROTECT, related_name="+")
    replaces = models.ForeignKey(PromptVersion, models.PROTECT, null=True, related_name="+")
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    note = models.TextField(blank=True)
    override_reason = models.TextField(blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)

    # A comparison lets go of a deleted baseline, so both sides are held here.
    column = models.ForeignKey(Column, models.PROTECT, null=True, related_name="+")
    revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    baseline_column = models.ForeignKey(Column, models.PROTECT, null=True, related_name="+")
    baseline_revision = models.ForeignKey(Revision, models.PROTECT, null=True, related_name="+")
    comparison = models.ForeignKey(Comparison, models.PROTECT, null=True, related_name="+")
    stored_findings = OrderedJSONField("findings", default=list)

    objects = ReviewQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "status", "-created_at"])]

    def __str__(self) -> str:
        return f"Promote {self.version}"

    def get_absolute_url(self) -> str:
        return reverse("promotions:detail", args=[self.project.slug, self.pk])

    @property
    def candidate(self) -> Side | None:
        return Side(self.column, self.revision) if self.column and self.revision else None

    @property
    def baseline(self) -> Side | None:
        column, revision = self.baseline_column, self.baseline_revision
        return Side(column, revision) if column and revision else None

    @property
    def findings(self) -> list[Finding]:
        return [Finding(**finding) for finding in self.stored_findings]


class Event(Authored):
    """A line of a review's conversation: a comment, or a change of its status with the reason."""

    review = models.ForeignKey(Review, models.CASCADE, related_name="events")
    status = models.CharField(max_length=20, choices=Review.Status, blank=True, help_text="Empty for a comment.")
    text = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.get_status_display() or 'Comment'} by {self.author_name}"
