from dataclasses import asdict
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evals.models import Eval
from evalsite.api.endpoint import Endpoint
from monitoring.actions.rescoring import cancel, put_off, rescore
from monitoring.actions.watching import change_watch, give_go_ahead
from monitoring.estimate import daily_estimate
from monitoring.models import Round, Watch
from monitoring.models.watch import MAX_HOURS, MAX_RUNS
from monitoring.progress import backlog_of, progress_of, rescorings


class Settings(serializers.ModelSerializer[Watch]):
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


def _watch_out(watch: Watch) -> Response:
    state = {"status": watch.status, "spent_today": watch.spent_today, "unpriced_calls_today": watch.unpriced_today}
    return Response(Settings(watch).data | state | {"backlog": backlog_of(watch.eval)._asdict()})


def _round_out(round: Round | None) -> Response:
    if round is None:
        return Response({"status": None, "estimate": None})
    asked = {name: getattr(round, name) for name in ("last_runs", "last_hours", "estimate", "unasked")}
    return Response({"version": round.version.number, **asked, **progress_of(round)._asdict()})


class Live(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        return _watch_out(Watch.of(Eval.find(self.actor.project, name)))

    def patch(self, request: Request, name: str) -> Response:
        return _watch_out(change_watch(Eval.find(self.actor.project, name), **self.read(Settings), actor=self.actor))


class GoAhead(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        watch = Watch.of(Eval.find(self.actor.project, name))
        needed = {"version": watch.eval.version().number, "needed": watch.needs_go_ahead}
        return Response(needed | {"estimate": asdict(daily_estimate(watch))})

    def post(self, request: Request, name: str) -> Response:
        return _watch_out(give_go_ahead(Eval.find(self.actor.project, name), **self.read(GoAheadIn), actor=self.actor))


class Rescoring(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        return _round_out(rescorings(Eval.find(self.actor.project, name)).first())

    def post(self, request: Request, name: str) -> Response:
        saved, asked = Eval.find(self.actor.project, name), self.read(RescoreIn)
        return _round_out(rescore(saved.version(asked.pop("version")), **asked, actor=self.actor))

    def delete(self, request: Request, name: str) -> Response:
        put_off(Eval.find(self.actor.project, name), actor=self.actor)
        return Response(status=204)


class Cancel(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        return _round_out(cancel(Eval.find(self.actor.project, name), actor=self.actor))
