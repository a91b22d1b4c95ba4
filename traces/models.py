"""Traffic at its three levels. Intake writes by the thousand, so the database checks no foreign key for them."""

from typing import Any, ClassVar

from django.contrib.postgres.indexes import GinIndex
from django.contrib.postgres.search import SearchVectorField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.urls import reverse

from accounts.models import Project
from datasets.models import Dataset
from history.fields import OrderedJSONField
from traces.spans import Kind, Level
from traces.terms import NAMES_MEDIA, has_terms

# The index that orders a list also holds what filters read, so even one that matches nothing reads no row.
FILTERED = ["name", "errors", "duration_ms", "tokens", "cost", "trial"]


class Traffic(models.Model):
    """What a span, a run and a conversation all have. A figure that is not known is null."""

    level: ClassVar[Level]

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_constraint=False, db_index=False)
    name = models.TextField(db_default="")
    agent = models.TextField(db_default="")
    user = models.TextField(db_default="")
    started_at = models.DateTimeField(db_default=Now())
    ended_at = models.DateTimeField(db_default=Now())
    duration_ms = models.FloatField(db_default=0)
    errors = models.PositiveIntegerField(db_default=0, help_text="How many spans failed.")
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    input_preview = models.TextField(db_default="")
    output_preview = models.TextField(db_default="")
    trial = models.BooleanField(db_default=False, help_text="An experiment's: never listed, nor scored by live evals.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name or f"Unnamed {self.level}"


class Summary(Traffic):
    """Worked out afresh from its parts as they arrive."""

    span_count = models.PositiveIntegerField(db_default=0)
    unmetered = models.PositiveIntegerField(db_default=0, help_text="Model calls that `tokens` lacks.")
    unpriced = models.PositiveIntegerField(db_default=0, help_text="Model calls that `cost` lacks.")
    input_span_id = models.BigIntegerField(null=True)
    output_span_id = models.BigIntegerField(null=True)
    last_seen_at = models.DateTimeField(db_default=Now(), help_text="When its latest span arrived.")
    quiet_at = models.DateTimeField(null=True, help_text="When it will count as quiet. Empty once it does.")

    class Meta:
        abstract = True


class Conversation(Summary):
    """The runs that share a conversation or session id, which is its `name`."""

    level = Level.CONVERSATION

    run_count = models.PositiveIntegerField(db_default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_conversation_per_id")]
        indexes = [
            models.Index(fields=["project", "started_at", "id"], include=FILTERED, name="conversation_order"),
            models.Index(fields=["quiet_at"], condition=Q(quiet_at__isnull=False), name="conversation_active"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("traces:conversation", args=[self.project.slug, self.pk])


class Run(Summary):
    """A trace: the spans that share a trace id."""

    level = Level.RUN

    trace_id = models.CharField(max_length=32, db_collation="C")
    conversation = models.ForeignKey(
        Conversation, models.DO_NOTHING, null=True, related_name="runs", db_constraint=False, db_index=False
    )
    rooted = models.BooleanField(db_default=False, help_text="Whether its root span has arrived.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace_id"], name="one_run_per_trace")]
        indexes = [
            models.Index(
                fields=["project", "started_at", "id"],
                include=[*FILTERED, "agent", "user", "conversation"],
                name="run_order",
            ),
            models.Index(fields=["conversation", "started_at"], condition=~Q(conversation=None), name="run_turns"),
            models.Index(fields=["project", "last_seen_at"], condition=Q(trial=False), name="run_age"),
            models.Index(fields=["quiet_at"], condition=Q(quiet_at__isnull=False), name="run_active"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("traces:run", args=[self.project.slug, self.trace_id])


class Span(Traffic):
    """Never changed once stored. Its `agent`, `user` and `session` are only what it says itself: see its run's."""

    level = Level.SPAN
    CONTENT = ("input", "output", "tool_calls", "tools", "attributes", "events", "links", "terms")
    MAY_NAME_MEDIA = has_terms(NAMES_MEDIA)  # media.uses reads only these

    run = models.ForeignKey(Run, models.DO_NOTHING, related_name="spans", db_constraint=False, db_index=False)
    span_id = models.CharField(max_length=16, db_collation="C")
    parent_id = models.CharField(max_length=16, blank=True)
    kind = models.CharField(max_length=20, choices=Kind)
    service = models.TextField(blank=True)
    session = models.TextField(blank=True)
    model = models.TextField(blank=True)
    provider = models.TextField(blank=True)
    response_id = models.TextField(db_default="", help_text="The provider's id for its reply.")
    cached_tokens = models.BigIntegerField(null=True)
    reasoning_tokens = models.BigIntegerField(null=True)
    repaired = models.BooleanField(help_text="Whether unstorable characters were replaced.")
    error = models.TextField(blank=True)

    input = OrderedJSONField(null=True, help_text="Chat messages in OpenAI's shape, or any other value.")
    output = OrderedJSONField(null=True)
    tool_calls = OrderedJSONField(null=True, help_text="Those that a model asked for, or the one that a tool served.")
    tools = OrderedJSONField(null=True, help_text="Those that a model was offered.")
    attributes = models.JSONField()
    events = OrderedJSONField(null=True)
    links = OrderedJSONField(null=True)
    terms = SearchVectorField(help_text="What finds it: see traces.terms.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "span_id"], name="one_span_per_id")]
        indexes = [
            models.Index(
                fields=["project", "started_at", "id"], include=[*FILTERED, "kind", "model", "run"], name="span_order"
            ),
            GinIndex(fields=["terms"], name="span_terms"),
        ]

    def get_absolute_url(self) -> str:
        return f"{reverse('traces:run', args=[self.project.slug, self.run.trace_id])}?span={self.span_id}"


MODELS: dict[str, type[Any]] = {model.level: model for model in (Span, Run, Conversation)}


class TraceSettings(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    retention_days = models.PositiveIntegerField(
        "keep traces for (days)",
        null=True,
        blank=True,
        validators=[MinValueValidator(1), MaxValueValidator(36_500)],
        help_text="After its last span arrived, a run goes with its scores. Empty means for ever.",
    )
    run_quiet_seconds = models.PositiveIntegerField(
        "a run is over after (seconds)",
        default=10,
        validators=[MinValueValidator(1), MaxValueValidator(86_400)],
        help_text="Without a new span. Evals score a run once it is over.",
    )
    conversation_quiet_seconds = models.PositiveIntegerField(
        "a conversation is over after (seconds)",
        default=600,
        validators=[MinValueValidator(1), MaxValueValidator(604_800)],
        help_text="Without a new span. A run whose root span is missing waits this long too.",
    )

    class Meta:
        verbose_name_plural = "trace settings"

    def __str__(self) -> str:
        return "Trace settings"

    @classmethod
    def of(cls, project: Project) -> "TraceSettings":
        return cls.objects.filter(project=project).first() or cls(project=project)


class Source(models.Model):
    """Where a dataset's row was taken from. It outlives the trace, as the row does."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    scenario = models.BigIntegerField(unique=True)
    label = models.TextField()
    path = models.TextField(help_text="Of its page, within the project.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "path"], name="one_row_per_source")]

    def __str__(self) -> str:
        return self.label
