"""What traces tells us. Targets are queued in the transaction that stores them, so none can be lost in between."""

from collections import defaultdict
from typing import Any

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Subquery, When
from django.urls import reverse

from accounts.models import Project
from evals.models import Eval
from monitoring.models import OWED, Kept, Result, State, Watch
from monitoring.running.rounds import enqueue
from monitoring.running.storing import hold_off_storing
from monitoring.traffic import watched
from traces.listeners import Listener, Score
from traces.models import Run, Span
from traces.spans import Level

# From one level to the id of what it belongs to.
UPWARD: dict[tuple[str, str], str] = {
    **{(level, level): "pk" for level in Level},
    (Level.SPAN, Level.RUN): "run",
    (Level.SPAN, Level.CONVERSATION): "run__conversation",
    (Level.RUN, Level.CONVERSATION): "conversation",
}


class LiveScoring(Listener):
    def arrived(self, project_id: int, span_ids: list[int]) -> None:
        for watch in _live(project_id).filter(eval__level=Level.SPAN):
            if not watch.wanted.waits_for_run:
                _offer(watch, span_ids)

    def went_quiet(self, project_id: int, level: Level, ids: list[int]) -> None:
        for watch in _live(project_id):
            if watch.eval.level == level:
                _offer(watch, ids)
            elif level == Level.RUN and watch.wanted.waits_for_run:
                _take(watch, watched(watch).filter(run__in=ids))

    def deleting(self, level: Level, ids: list[int]) -> None:
        hold_off_storing()
        Result.objects.filter(level=level, target_id__in=ids).only("pk").delete()
        Kept.objects.filter(watch__eval__level=level, target_id__in=ids).delete()

    def scores(self, level: Level, ids: list[int]) -> dict[int, list[Score]]:
        results = Result.objects.filter(level=level, target_id__in=ids)
        return _scores(results.order_by("eval__name", "version__number"), "target_id")

    def scores_within(self, run_ids: list[int]) -> dict[int, list[Score]]:
        spans = Span.objects.filter(run__in=run_ids)
        run = Span.objects.filter(pk=OuterRef("target_id")).values("run")
        results = Result.objects.filter(level=Level.SPAN, target_id__in=spans.values("pk")).annotate(run=Subquery(run))
        worst_first = Case(When(verdict=State.FAILED, then=0), When(verdict=State.ERRORED, then=1), default=2)
        ordered = results.order_by("run", "eval__name", "-version__number", worst_first, "verdict")
        return _scores(ordered.distinct("run", "eval__name"), "run")

    def with_verdict(self, project: Project | int, level: Level, name: str, verdict: str) -> Q:
        saved = Eval.objects.filter(project=project, name=name).first()
        if saved is None:
            return Q(pk=0)
        results = Result.objects.filter(eval=saved, verdict=verdict)
        if path := UPWARD.get((level, saved.level)):
            return Q(Exists(results.filter(target_id=OuterRef(path))))
        run = "run_id" if saved.level == Level.SPAN else "target_id"
        of_run = Exists(results.filter(**{run: OuterRef("pk")}))
        return Q(of_run if level == Level.RUN else Exists(Run.objects.filter(of_run, conversation=OuterRef("pk"))))


def _scores(results: QuerySet[Any], by: str) -> dict[int, list[Score]]:
    columns = "eval__name", "version__number", "verdict", "score", "reason", "rescored"
    scores = defaultdict(list)
    for pk, key, slug, *facts in results.exclude(verdict__in=OWED).values_list("pk", by, "project__slug", *columns):
        scores[key].append(Score._make([*facts, reverse("monitoring:result", args=[slug, pk])]))
    return scores


def _live(project_id: int) -> QuerySet[Watch]:
    """In one order, as their jobs get locked."""
    watches = Watch.objects.filter(~Q(round=None) | Q(interrupted=True), project=project_id)
    return watches.select_related("eval", "round").order_by("pk")


def _offer(watch: Watch, ids: list[int]) -> None:
    choosy = watch.wanted.narrows or watch.sampling < 1
    _take(watch, watched(watch).filter(pk__in=ids) if choosy else ids)


def _take(watch: Watch, targets: QuerySet[Any] | list[int]) -> None:
    if watch.round:
        enqueue(watch.round, targets)
    else:
        ids = targets if isinstance(targets, list) else targets.values_list("pk", flat=True)
        Kept.objects.bulk_create(Kept(watch=watch, target_id=pk) for pk in ids)
