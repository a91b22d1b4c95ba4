"""Which traffic: one definition for lists, the API and evals. As JSON:

{"level": "run", "search": "refund", "conditions": [{"field": "agent", "op": "is", "value": "support"}]}
"""

from dataclasses import dataclass
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Project
from history.storable import storable
from traces.conditions import Condition
from traces.listeners import with_verdict
from traces.models import MODELS, Conversation, Run, Span
from traces.reading import SPAN_ID
from traces.spans import Level
from traces.terms import has_terms, query_for, tag

MAX_CONDITIONS = 20
MAX_SEARCH = 200


@dataclass(frozen=True)
class Filter:
    """Every condition must hold. Above a field's own level, one span or run must meet all that concern it."""

    level: Level = Level.RUN
    search: str = ""
    conditions: tuple[Condition, ...] = ()

    @classmethod
    def from_json(cls, data: Any, blame: str = "filter") -> Self:
        try:
            if not isinstance(data, dict) or set(data) - {"level", "search", "conditions"}:
                raise ValueError("A filter is an object with level, search and conditions.")
            level, search, conditions = data.get("level", "run"), data.get("search", ""), data.get("conditions", [])
            if level not in Level.values:
                raise ValueError("The level is span, run or conversation.")
            if not isinstance(search, str) or len(search) > MAX_SEARCH:
                raise ValueError(f"A search is text of up to {MAX_SEARCH} characters.")
            if not isinstance(conditions, list) or len(conditions) > MAX_CONDITIONS:
                raise ValueError(f"The conditions are a list of up to {MAX_CONDITIONS}.")
            return cls(Level(level), storable(search)[0].strip(), tuple(map(Condition.from_json, conditions)))
        except ValueError as error:
            raise ValidationError({blame: str(error)}) from None

    def to_json(self) -> dict[str, Any]:
        conditions = [condition.to_json() for condition in self.conditions]
        return {"level": self.level.value, "search": self.search, "conditions": conditions}

    @property
    def narrows(self) -> bool:
        return bool(self.search or self.conditions)

    @property
    def waits_for_run(self) -> bool:
        """Whether it asks spans about their run, whose answer can change until the run has gone quiet."""
        return self.level == Level.SPAN and any(condition.home == Level.RUN for condition in self.conditions)

    def queryset(self, project: Project | int) -> QuerySet[Any]:
        """In no order. For a batch of targets, add `.filter(pk__in=ids)`."""
        found: QuerySet[Any] = MODELS[self.level].objects.filter(self._searched(project), project=project, trial=False)
        together: dict[Level, Q] = {}
        for condition in self.conditions:
            home = condition.home or self.level
            if condition.field == "eval":
                scored = with_verdict(project, self.level, condition.key, condition.value)
                found = found.exclude(scored) if condition.negated else found.filter(scored)
            elif condition.negated:  # "is not" means that no part is, rather than that some part is not
                found = found.exclude(self._reaching(home, condition.test(home)))
            else:
                together[home] = together.get(home, Q()) & condition.test(home)
        return found.filter(*(self._reaching(home, test) for home, test in together.items()))

    def _searched(self, project: Project | int) -> Q | Exists:
        """A trace's, span's or conversation's id finds it. Anything else is words that one span must all have."""
        if not self.search:
            return Q()
        for pk in Run.objects.filter(project=project, trace_id=self.search.lower()).values_list("pk", flat=True):
            return self._reaching(Level.RUN, Q(pk=pk))
        for pk in Conversation.objects.filter(project=project, name=self.search).values_list("pk", flat=True):
            return self._reaching(Level.RUN, Q(conversation=pk))
        query = query_for(self.search) or "_"  # which no span has
        if SPAN_ID.fullmatch(self.search):
            query = f"{query} | {tag(' span_id', self.search.lower())}"
        return self._reaching(Level.SPAN, has_terms(query))

    def _reaching(self, home: Level, test: Q) -> Q | Exists:
        """A test of spans or of runs, as one of this filter's level.

        It leaves the project to the outer query. Told of one that its statistics lack, the planner would expect no
        rows, and read all the project's spans for each run.
        """
        if home == self.level:
            return test
        if home == Level.SPAN:
            path = "run" if self.level == Level.RUN else "run__conversation"
            return Exists(Span.objects.filter(test, **{path: OuterRef("pk")}))
        link = {"pk": OuterRef("run")} if self.level == Level.SPAN else {"conversation": OuterRef("pk")}
        return Exists(Run.objects.filter(test, **link))
