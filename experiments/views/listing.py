"""The list of experiments, and the strip of runs in progress above it."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from datasets.models import Dataset
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.live import Feed, Part
from evalsite.pages.paging import Window
from experiments.comparison.verdict import Against, verdict_of, verdicts_of
from experiments.models import Experiment
from experiments.naming import short_labels
from jobs.models import ACTIVE

JUST_ENDED = timedelta(minutes=5)
MAX_ENDED = 3
MAX_RUNNING = 20


@member(Role.VIEWER)
def experiment_list(request: MemberRequest) -> HttpResponse:
    context = {"runs": runs_in_progress(request.actor)}
    return render(request, "experiments/list.html", context | _table(request.actor, request.GET))


class ListUpdates(Feed):
    def parts(self, actor: Actor, query: QueryDict, **arguments: Any) -> Iterator[Part]:
        runs = runs_in_progress(actor)
        states = [(run.latest_id, run.status) for run in runs]
        progress = [(run.latest.job.done, run.latest.job.waiting) for run in runs]
        yield Part("runs", (states, progress), "experiments/strip.html", lambda: {"runs": runs})
        if "table" in query:
            query = query.copy()
            del query["table"]
            yield Part("experiments", states, "experiments/table.html", lambda: _table(actor, query))


def runs_in_progress(actor: Actor) -> list[Experiment]:
    """And the few that have just ended, so that whoever waits for one finds its link or its error."""
    runs = Experiment.objects.filter(project=actor.project).select_related("project", "latest__job")
    running = runs.filter(latest__job__status__in=ACTIVE).order_by("created_at")[:MAX_RUNNING]
    ended = runs.filter(latest__job__finished_at__gt=timezone.now() - JUST_ENDED, archived_at=None)
    return [*running, *ended.order_by("-latest__job__finished_at")[:MAX_ENDED]]


def summaries(experiments: QuerySet[Experiment]) -> list[dict[str, Any]]:
    """What a table shows of each of the experiments, which are `whole`."""
    return [
        {
            "experiment": experiment,
            "scorers": experiment.current.scorers,
            "columns": [(column, experiment.current.tally(column)) for column in experiment.current.columns],
            "labels": short_labels(experiment.current.columns),
            "verdict": verdict_of(experiment.current),
            "between_columns": verdicts_of(experiment.current, Against.FIRST_COLUMN),
        }
        for experiment in experiments
    ]


def _table(actor: Actor, query: QueryDict) -> dict[str, Any]:
    found = Experiment.objects.filter(project=actor.project, archived_at__isnull="archived" not in query)
    dataset = None
    if reference := query.get("dataset"):
        try:
            dataset = Dataset.find(actor.project, reference)
        except ValidationError:
            raise Http404 from None
        found = found.filter(dataset=dataset)
    if text := query.get("q", "").strip():
        found = found.filter(Q(name__icontains=text) | Q(dataset__name__icontains=text) | Q(id__istartswith=text))
    window = Window.of(found.count(), query, size=30)
    shown = summaries(found.whole().order_by("-created_at")[window.slice])
    return {"summaries": shown, "window": window, "dataset": dataset, "query": query}
