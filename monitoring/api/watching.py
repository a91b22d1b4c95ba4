from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from evals.models import Eval
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Structured, filled
from monitoring.actions.rescoring import cancel, put_off, rescore
from monitoring.actions.watching import change_watch, give_go_ahead
from monitoring.estimate import Estimate, daily_estimate
from monitoring.models import Round, Watch
from monitoring.models.watch import MAX_HOURS, MAX_RUNS
from monitoring.progress import backlog_of, progress_of, rescorings
from traces.api.traces import FilterJson


class Settings(serializers.ModelSerializer[Watch]):
    filter = Structured(FilterJson, required=False)

    class Meta:
        model = Watch
        fields = ["enabled", "filter", "sampling", "daily_cap", "daily_unpriced_calls", "rescore_runs", "rescore_hours"]


class GoAheadIn(serializers.ModelSerializer[Watch]):
    version = serializers.IntegerField()

    class Meta:
        model = Watch
        fields = ["version", "daily_cap", "daily_unpriced_calls"]


class RescoreIn(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None)
    last_runs = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=MAX_RUNS)
    last_hours = serializers.IntegerField(default=None, allow_null=True, min_value=1, max_value=MAX_HOURS)
    confirm = serializers.BooleanField(default=False)


class BacklogJson(TypedDict):
    queued: int
    delayed: int
    waiting_for_people: int
    note: str


class WatchJson(TypedDict):
    status: str
    enabled: bool
    filter: FilterJson
    sampling: float
    daily_cap: float | None
    daily_unpriced_calls: int
    rescore_runs: int | None
    rescore_hours: int | None
    spent_today: float
    unpriced_calls_today: int
    backlog: BacklogJson


class GoAheadJson(TypedDict):
    """`estimate` is for a day of traffic like the last."""

    version: int
    needed: bool
    estimate: Estimate


class RescoringJson(TypedDict):
    status: str
    estimate: Estimate
    version: int
    last_runs: int | None
    last_hours: int | None
    unasked: int
    done: int
    total: int
    note: str


class NoRescoringJson(TypedDict):
    status: None
    estimate: None


def _watch_out(watch: Watch) -> WatchJson:
    backlog = filled(BacklogJson, backlog_of(watch.eval))
    return filled(WatchJson, watch, unpriced_calls_today=watch.unpriced_today, backlog=backlog)


def _round_out(round: Round | None) -> RescoringJson | NoRescoringJson:
    if round is None:
        return {"status": None, "estimate": None}
    return filled(RescoringJson, round, version=round.version.number, **progress_of(round)._asdict())


class Live(Endpoint):
    def get(self, request: Request, name: str) -> WatchJson:
        """Get live scoring."""
        return _watch_out(Watch.of(Eval.find(self.actor.project, name)))

    def patch(self, request: Request, name: str, body: Body[Settings]) -> WatchJson:
        """Change live scoring."""
        return _watch_out(change_watch(Eval.find(self.actor.project, name), **body.read(), actor=self.actor))


class GoAhead(Endpoint):
    def get(self, request: Request, name: str) -> GoAheadJson:
        """Estimate live scoring."""
        watch = Watch.of(Eval.find(self.actor.project, name))
        return {
            "version": watch.eval.version().number,
            "needed": watch.needs_go_ahead,
            "estimate": daily_estimate(watch),
        }

    def post(self, request: Request, name: str, body: Body[GoAheadIn]) -> WatchJson:
        """Give the go-ahead."""
        return _watch_out(give_go_ahead(Eval.find(self.actor.project, name), **body.read(), actor=self.actor))


class Rescoring(Endpoint):
    def get(self, request: Request, name: str) -> RescoringJson | NoRescoringJson:
        """Get the latest re-scoring."""
        return _round_out(rescorings(Eval.find(self.actor.project, name)).first())

    def post(self, request: Request, name: str, body: Body[RescoreIn]) -> RescoringJson | NoRescoringJson:
        """Re-score history."""
        saved, asked = Eval.find(self.actor.project, name), body.read()
        return _round_out(rescore(saved.version(asked.pop("version")), **asked, actor=self.actor))

    def delete(self, request: Request, name: str) -> None:
        """Put off re-scoring."""
        put_off(Eval.find(self.actor.project, name), actor=self.actor)


class Cancel(Endpoint):
    def post(self, request: Request, name: str) -> RescoringJson | NoRescoringJson:
        """Cancel re-scoring."""
        return _round_out(cancel(Eval.find(self.actor.project, name), actor=self.actor))
