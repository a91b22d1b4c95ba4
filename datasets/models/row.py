from typing import Any, Literal, NotRequired

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from typing_extensions import TypedDict

from history.fields import OrderedJSONField
from history.models import Ranged, RangedQuerySet


class Origin(TypedDict):
    """Where a label came from: a person or a file (explicit), or a run's outputs (derived)."""

    source: Literal["explicit", "derived"]
    weight: float
    author: str
    run: NotRequired[str]  # an experiment's id
    run_name: NotRequired[str]
    confirmed_by: NotRequired[str]


class Row(Ranged):
    """A row as it stood in a range of versions. An edit ends it and adds another with the same `scenario`.

    So its `id` names one revision of the row. A label that is absent is SQL NULL, never JSON null.
    """

    dataset = models.ForeignKey("datasets.Dataset", models.CASCADE, related_name="+", db_index=False)
    scenario = models.BigIntegerField(db_index=True, help_text="The id that people see. No two datasets share one.")
    rank = models.BigIntegerField(help_text="Orders the rows, with gaps.")
    repaired = models.BooleanField(default=False, help_text="Whether unstorable characters were replaced.")
    erased_at = models.DateTimeField(null=True, blank=True)
    tags = ArrayField(models.TextField(), default=list, blank=True)
    values = OrderedJSONField()
    expected = OrderedJSONField(null=True, blank=True, help_text="Ground truth: confirmed labels only.")
    origin = OrderedJSONField(null=True, blank=True)
    proposal = OrderedJSONField(null=True, blank=True, help_text="A label that waits for review.")
    proposal_origin = OrderedJSONField(null=True, blank=True)

    objects = RangedQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["dataset", "rank"], include=["valid_from", "valid_to", "id"], name="row_order"),
            models.Index(fields=["dataset", "rank"], condition=Q(proposal__isnull=False), name="row_proposed"),
            models.Index(fields=["dataset"], condition=~Q(tags=[]), name="row_tagged"),
        ]

    def __str__(self) -> str:
        return f"Row {self.scenario}"


class AnyOf(models.Lookup[Any]):
    """Like `in`, with the numbers as one array: a list of 100,000 parameters takes seconds to compile and plan."""

    lookup_name = "any"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::bigint[])", [*parameters, f"{{{','.join(str(int(n)) for n in self.rhs)}}}"]


models.IntegerField.register_lookup(AnyOf)
