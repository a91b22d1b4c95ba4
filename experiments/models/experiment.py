import uuid
from functools import cached_property
from typing import Any, Self

from django.db import connection, models
from django.db.models import Prefetch, Q
from django.urls import reverse

from accounts.models import Project
from agents.models import AgentVersion, Service
from datasets.models import Dataset, Snapshot
from evals import reach
from evals.models import EvalVersion
from experiments.models.cell import Cell
from experiments.tally import Tally
from history.fields import OrderedJSONField
from history.models import Authored, Ranged, RangedQuerySet
from jobs.models import ACTIVE, Job, Status
from prompts.models import PromptVersion
from providers.models import Provider

PINS = ("provider", "prompt_version__prompt", "agent_version__agent", "service")  # what a column is made of


def comparable_types(own: str) -> set[str]:
    """Ingested outputs are text, which may answer a question or transcribe a recording."""
    return {"llm": {own, "external"}, "stt": {own, "external"}, "external": {own, "llm", "stt"}}.get(own, {own})


class ExperimentQuerySet(models.QuerySet["Experiment"]):
    def whole(self) -> Self:
        """With all that a page or a reply says of an experiment, in a fixed number of queries."""
        parts: list[Any] = [
            Prefetch("columns", Column.objects.select_related(*PINS)),
            Prefetch("scorers", Scorer.objects.select_related("version__eval")),
            "latest__comparisons",
        ]
        return self.select_related("project", "dataset", "snapshot__dataset", "latest__job").prefetch_related(*parts)


class Experiment(Authored):
    class Type(models.TextChoices):
        LLM = "llm", "LLM"
        TTS = "tts", "TTS"
        STT = "stt", "STT"
        IMAGE = "image"
        EXTERNAL = "external"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, db_index=False)
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="experiments", db_index=False)
    snapshot = models.ForeignKey(Snapshot, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField(help_text="Its place in the dataset's series, from 1.")
    name = models.CharField(max_length=200)
    type = models.CharField(max_length=20, choices=Type, default=Type.LLM)
    row_count = models.PositiveIntegerField(help_text="It covers this many of the snapshot's first rows.")
    repetitions = models.PositiveSmallIntegerField(default=1)
    concurrency = models.PositiveIntegerField()
    spending_cap = models.FloatField(null=True, blank=True, help_text="In dollars, for each revision.")
    early_stopping = models.BooleanField(default=False)
    agreement = OrderedJSONField(default=dict, blank=True, help_text="The rule by which answers become Expected.")
    system_version_label = models.CharField(max_length=200, blank=True)
    baseline = models.ForeignKey("self", models.SET_NULL, null=True, blank=True, related_name="+")
    follows_latest = models.BooleanField(help_text="Whether its baseline is yet to be picked, when it completes.")
    pinned = models.BooleanField(default=False, help_text="Whether it is the baseline of the dataset's new runs.")
    copy_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="+", help_text="Whose outputs it scores afresh."
    )
    archived_at = models.DateTimeField(null=True, blank=True)
    # Checked at commit, by when the first revision, which refers back to the experiment, exists.
    latest = models.OneToOneField("Revision", models.DO_NOTHING, related_name="+")

    objects = ExperimentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["dataset", "name"], name="experiment_name"),
            models.UniqueConstraint(fields=["dataset", "number"], name="experiment_number"),
            models.UniqueConstraint(fields=["dataset"], condition=Q(pinned=True), name="one_pinned_baseline"),
        ]
        indexes = [models.Index(fields=["project", "-created_at"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("experiments:detail", args=[self.project.slug, self.pk])

    def hold(self) -> bool:
        """Whether it is still there. If so, it cannot be deleted until the transaction ends."""
        with connection.cursor() as cursor:
            cursor.execute("SELECT FROM experiments_experiment WHERE id = %s FOR KEY SHARE", [self.pk])
            return bool(cursor.rowcount)

    @property
    def current(self) -> "Revision":
        """The latest revision, sharing what was fetched with this experiment."""
        self.latest.experiment = self
        return self.latest

    @property
    def status(self) -> str:
        return self.latest.job.status

    @property
    def external(self) -> bool:
        """Whether its answers came from outside, and so cannot be asked for again."""
        return self.type == self.Type.EXTERNAL

    @property
    def cells_per_column(self) -> int:
        return self.row_count * self.repetitions


class RevisionQuerySet(models.QuerySet["Revision"]):
    def completed(self) -> Self:
        return self.filter(job__status=Status.COMPLETED)

    def as_baseline(self) -> "Revision | None":
        """Of one run's, the last that completed, whatever rerun has begun since. Else the last that ended."""
        return self.completed().first() or self.exclude(job__status__in=ACTIVE).first()


class Revision(Authored):
    """One go at an experiment. Columns, scorers and cells are valid in a range of revisions."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    note = models.TextField(blank=True)
    job = models.OneToOneField(Job, models.PROTECT, related_name="revision")
    tallies = OrderedJSONField(default=dict, help_text="By column id, kept in step with the cells.")
    base = models.TextField(blank=True, help_text="The key of the dataset's field that stands in for Expected.")
    spent = models.FloatField(default=0, help_text="Dollars, on this revision's own calls whose price is known.")
    stopped_early = models.BooleanField(default=False, help_text="Whether it ended because the winner was settled.")
    agreed = OrderedJSONField(default=dict, blank=True, help_text="What became of the rows under the agreement rule.")

    objects = RevisionQuerySet.as_manager()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["experiment", "number"], name="revision_number")]

    def __str__(self) -> str:
        return f"{self.experiment}, revision {self.number}"

    # These two filter in Python, so that a list of experiments can prefetch them.
    @cached_property
    def columns(self) -> list["Column"]:
        return [column for column in self.experiment.columns.all() if column.is_in(self.number)]

    @cached_property
    def scorers(self) -> list["Scorer"]:
        return [scorer for scorer in self.experiment.scorers.all() if scorer.is_in(self.number)]

    def cells(self, *columns: "Column") -> RangedQuerySet["Cell"]:
        """Those of the given columns, or of all."""
        cells = Cell.objects.filter(column__in=columns or self.columns)
        return cells.current() if self.pk == self.experiment.latest_id else cells.at(self.number)

    def expected(self, values: dict[str, Any], label: Any) -> Any:
        """What a row's answers are held against: its value in the base column if there is one, else its label."""
        if not self.base:
            return label
        return None if values.get(self.base) == "" else values.get(self.base)

    @property
    def errored(self) -> int:
        """How many cells, in all columns."""
        return sum(tally["errored"] for tally in self.tallies.values())

    def tally(self, column: "Column") -> Tally:
        return Tally.load(self.tallies.get(str(column.pk)), self.experiment.cells_per_column, len(self.scorers))


class Column(Ranged):
    """What answers the rows. experiments.columns has a module for each kind."""

    class Kind(models.TextChoices):
        LLM = "llm", "LLM"
        AGENT = "agent"
        SERVICE = "service"
        TTS = "tts", "TTS"
        STT = "stt", "STT"
        IMAGE = "image"
        EXTERNAL = "external"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="columns")
    place = models.PositiveSmallIntegerField()
    label = models.TextField()
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.LLM)
    provider = models.ForeignKey(Provider, models.PROTECT, null=True, blank=True, related_name="+")
    model = models.CharField(max_length=200, blank=True)
    prompt_version = models.ForeignKey(PromptVersion, models.PROTECT, null=True, blank=True, related_name="columns")
    agent_version = models.ForeignKey(AgentVersion, models.PROTECT, null=True, blank=True, related_name="columns")
    service = models.ForeignKey(Service, models.PROTECT, null=True, blank=True, related_name="columns")
    params = OrderedJSONField(default=dict, blank=True)
    inputs = OrderedJSONField(default=list, blank=True, help_text="With no prompt: the columns named to be sent.")
    instructions = models.TextField(blank=True, help_text="A speech or image model's prompt, with {{column}}.")
    source = models.TextField(blank=True, help_text="The key of the field whose audio or image is sent as a file.")
    reads = OrderedJSONField(default=list, help_text="The keys of the dataset's fields that it is given.")

    objects = RangedQuerySet.as_manager()

    class Meta:
        ordering = ["place"]

    def __str__(self) -> str:
        return self.label

    @property
    def asks(self) -> list[str]:
        """Of `reads`, those that make its messages, which every row must have. A raw row's tools follow them."""
        keys: list[str] = self.reads
        return keys[:1] if self.kind == "llm" and not (self.prompt_version_id or self.inputs) else keys

    @property
    def setup(self) -> tuple[object, ...]:
        """Equal for two columns that make the same requests."""
        wording = self.prompt_version_id, self.agent_version_id, self.service_id, self.instructions, self.source
        return (self.provider_id, self.model, *wording, self.params, self.inputs, self.reads)

    @property
    def type(self) -> str:
        """That of the experiments which have such columns."""
        return Experiment.Type.LLM if self.is_traced else self.kind

    @property
    def is_traced(self) -> bool:
        return self.kind in (self.Kind.AGENT, self.Kind.SERVICE)

    @property
    def subject(self) -> str:
        """The name of what is under test, if it is more than a model."""
        return str(self.prompt_version or self.agent_version or self.service or "")

    def final_calls(self, calls: list[dict[str, Any]] | None) -> list[dict[str, Any]] | None:
        """Those of a cell's tool calls that are part of its answer. An agent's were steps on the way to it."""
        return None if self.kind == self.Kind.AGENT else calls

    @property
    def makes_media(self) -> bool:
        """Whether its answers are references to audio or images."""
        return self.kind in (self.Kind.TTS, self.Kind.IMAGE)


class Scorer(Ranged):
    """An eval as an experiment pins it. See evals.scoring.Scoring."""

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="scorers")
    place = models.PositiveSmallIntegerField()
    name = models.TextField()
    version = models.ForeignKey(EvalVersion, models.PROTECT, null=True, blank=True, related_name="+")
    graph = OrderedJSONField()
    mapping = OrderedJSONField(default=dict, blank=True)
    threshold = models.FloatField()
    required = models.BooleanField()
    fingerprint = models.CharField(max_length=64, help_text="Equal for two scorers that give the same results.")
    judge = models.TextField(blank=True, help_text="The model that judges, if one does.")
    reads = OrderedJSONField(default=list, help_text="The keys of the dataset's fields that it reads.")
    reads_expected = models.BooleanField()

    objects = RangedQuerySet.as_manager()

    class Meta:
        ordering = ["place"]

    def __str__(self) -> str:
        return self.name

    @property
    def lower_is_better(self) -> bool:
        return reach.lower_is_better(self.graph)

    @property
    def rate_name(self) -> str:
        return reach.rate_name(self.graph)

    @property
    def name_of_mean(self) -> str:
        """An error rate's own name stands for that of the corpus, which the mean of its rows' scores is not."""
        return f"{self.name}, mean of rows" if self.rate_name else self.name
