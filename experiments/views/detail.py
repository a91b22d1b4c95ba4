"""An experiment's page: how the run stands, its verdict, and the grid."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse

from accounts.actor import Actor
from accounts.roles import Role
from evals.checks.text import ExactMatch
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.live import Feed, Part
from evalsite.pages.paging import Window
from experiments import grid
from experiments.exporting import formats_for
from experiments.lookup import find_revision
from experiments.models import Column, Consensus, Revision
from experiments.tally import commonest_errors
from experiments.views.compare import verdict_context

ENOUGH_TO_TELL = 5  # answers, while more are to come
SHOWS = {
    "": "All rows",
    "failed": "Failed",
    "passed": "Passed",
    "errored": "Errored",
    "unscored": "Unscored",
    "missing": "Missing",
    "split": "Passed and failed",
    "regressed": "Regressed",
    "improved": "Improved",
}
SORTS = {
    "": "In row order",
    "score": "Lowest score first",
    "-score": "Highest score first",
    "-latency": "Slowest first",
    "latency": "Fastest first",
    "-cost": "Costliest first",
    "cost": "Cheapest first",
}


class GridForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    show = forms.ChoiceField(required=False, choices=SHOWS, widget=forms.Select({"aria-label": "Show"}))
    sort = forms.ChoiceField(required=False, choices=SORTS, widget=forms.Select({"aria-label": "Sort"}))
    column = forms.CharField(required=False)


class GridView:
    """A revision's grid under the filters in a query string. A filter that makes no sense is left out."""

    def __init__(self, revision: Revision, query: QueryDict, actor: Actor) -> None:
        self.revision, self.query, self.actor = revision, query, actor
        self.is_latest = revision.pk == revision.experiment.latest_id
        self.idle = self.is_latest and not revision.job.active
        self.form = GridForm(query)
        self.form.is_valid()
        asked = self.form.cleaned_data
        column = next((column for column in revision.columns if str(column.pk) == asked.get("column")), None)
        self.filters = grid.Filters(asked.get("show", ""), column, asked.get("q", ""), asked.get("sort", ""))

    @cached_property
    def positions(self) -> grid.Positions:
        return grid.positions(self.revision, self.filters)

    @cached_property
    def window(self) -> Window:
        return Window.of(len(self.positions), self.query)

    @cached_property
    def lines(self) -> list[grid.Line]:
        return grid.lines(self.revision, self.positions[self.window.slice].tolist())

    @property
    def voted_lines(self) -> list[tuple[grid.Line, Consensus | None]]:
        """Each with how the vote on its Expected came out. Only the latest revision's votes are kept."""
        votes = {}
        if self.is_latest and self.revision.agreed:
            shown = self.revision.experiment.consensuses.filter(position__in=[line.position for line in self.lines])
            votes = {vote.position: vote for vote in shown}
        return [(line, votes.get(line.position)) for line in self.lines]

    @property
    def first_vote_error(self) -> str | None:
        failed = self.revision.experiment.consensuses.exclude(error="").order_by("position")
        return failed.values_list("error", flat=True).first()

    @cached_property
    def columns(self) -> list[dict[str, Any]]:
        return [self._summary(column) for column in self.revision.columns]

    @cached_property
    def rerun(self) -> str | None:
        """Where to post to rerun a cell, if this person can."""
        if self.idle and self.actor.role.includes(Role.EDITOR) and not self.revision.experiment.external:
            return reverse("experiments:rerun", args=[self.actor.project.slug, self.revision.experiment_id])
        return None

    @cached_property
    def curated(self) -> Column | None:
        """The column whose answers go along when ticked rows are added to a dataset, if this person can add any."""
        if self.actor.role.includes(Role.EDITOR) and not self.revision.job.active:
            return self.filters.column or self.revision.columns[0]
        return None

    @property
    def too_strict(self) -> bool:
        """Whether Exact match passed nothing, though most of the answers on this page hold Expected."""
        exact = [
            own
            for summary in self.columns
            for scorer, own, _ in summary["scorers"]
            if scorer.version is None and scorer.graph["steps"][0]["kind"] == ExactMatch.kind
        ]
        if not any(own.scored for own in exact) or any(own.passed for own in exact):
            return False
        holds = [
            line.expected.casefold() in cell.text.casefold()
            for line in self.lines
            if line.expected
            for box in line.boxes
            for cell in box.cells
            if cell.text
        ]
        return sum(holds) > len(holds) / 2 and (self.idle or len(holds) >= ENOUGH_TO_TELL)

    @property
    def base_name(self) -> str | None:
        return next(iter(self.revision.experiment.snapshot.by_name({self.revision.base: None})), None)

    def _summary(self, column: Column) -> dict[str, Any]:
        tally = self.revision.tally(column)
        return {
            "column": column,
            "tally": tally,
            "with_the_winner": self.revision.agreed.get("with_the_winner", {}).get(str(column.pk)),
            "interval": tally.interval(self.revision.experiment.repetitions),
            "scorers": [
                (scorer, own, scorer.rate_name)
                for scorer, own in zip(self.revision.scorers, tally.scorers, strict=True)
            ],
        }

    @property
    def context(self) -> dict[str, Any]:
        revision = self.revision
        tallies = [summary["tally"] for summary in self.columns]
        return {
            "experiment": revision.experiment,
            "revision": revision,
            "job": revision.job,
            "is_latest": self.is_latest,
            "idle": self.idle,
            "grid": self,
            "formats": formats_for(revision),
            # Being stopped has a notice of its own.
            "errors": [error for error in commonest_errors(tallies) if error[0] != revision.job.stop_reason][:3],
            "undone": sum(tally.errored + tally.missing for tally in tallies),
            "scorer_errors": sum(scorer.errored for tally in tallies for scorer in tally.scorers),
            "missing": sum(tally.missing for tally in tallies),
        }


@member(Role.VIEWER)
def experiment_detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    revision = find_revision(request.actor.project, pk, request.GET.get("revision"))
    context = GridView(revision, request.GET, request.actor).context
    if request.htmx.target == "results":
        return render(request, "experiments/results.html", context)
    return render(request, "experiments/detail.html", context | verdict_context(revision))


@member(Role.VIEWER)
def revision_list(request: MemberRequest, pk: UUID) -> HttpResponse:
    experiment = find_revision(request.actor.project, pk).experiment
    context = {"experiment": experiment, "revisions": experiment.revisions.select_related("job")}
    return render(request, "experiments/revisions.html", context)


class DetailUpdates(Feed):
    def parts(self, actor: Actor, query: QueryDict, **arguments: Any) -> Iterator[Part]:
        revision = find_revision(actor.project, arguments["pk"], query.get("revision"))
        job, view = revision.job, GridView(revision, query, actor)
        phase = (revision.pk, job.active)
        progress = (phase, job.status, job.done, job.waiting)
        yield Part("run-header", (phase, job.status), "experiments/header.html", lambda: view.context)
        yield Part("run-state", progress, "experiments/state.html", lambda: view.context)
        yield Part("verdict", phase, "experiments/verdict.html", lambda: view.context | verdict_context(revision))
        yield Part("grid-head", progress, "experiments/grid_head.html", lambda: view.context)
        if self.states.get("grid-foot") != progress:  # else no cell has changed
            yield Part("grid-body", (phase, view.lines), "experiments/grid_body.html", lambda: view.context)
            yield Part("grid-foot", progress, "experiments/grid_foot.html", lambda: view.context)
