"""Which traffic an eval scores, and the go-ahead for one that costs money or somebody's time."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from evals.models import Eval
from evals.reach import providers_of, reaches_judge
from history.audit import record
from monitoring.actions.rescoring import rescore
from monitoring.models import Watch
from monitoring.running.rounds import live_round
from providers.models import Provider
from traces.filters import Filter


@transaction.atomic
def change_watch(saved: Eval, *, actor: Actor, **changes: Any) -> Watch:
    """Switching on is not the go-ahead: an eval that needs one waits for it."""
    watch = _locked(saved, actor)
    if "filter" in changes:
        changes["filter"] = _checked(changes["filter"], saved)
    before = {name: getattr(watch, name) for name in changes if getattr(watch, name) != changes[name]}
    for name, value in changes.items():
        setattr(watch, name, value)
    if watch.enabled and watch.eval.production is None:
        raise ValidationError({"enabled": "Set a version as production first: that is the one that scores traffic."})
    if watch.rescore_runs and watch.rescore_hours:
        raise ValidationError({"rescore_runs": "Give a number of runs or of hours, not both."})
    _settle(watch)
    if before:
        record(actor, "eval.live_settings_changed", saved, before=before, after={n: changes[n] for n in before})
    return watch


@transaction.atomic
def give_go_ahead(saved: Eval, *, version: int, actor: Actor, **caps: float | None) -> Watch:
    """`version` is the one that they were shown, so that no other slips in meanwhile."""
    watch = _locked(saved, actor)
    production = watch.eval.production
    if production is None or production.number != version:
        raise ValidationError({"version": f"Version {version} is not the one in production."})
    for name, value in caps.items():
        setattr(watch, name, value)
    watch.approved, watch.enabled = production, True
    _settle(watch)
    record(actor, "eval.go_ahead_given", saved, version=version, daily_cap=watch.daily_cap)
    return watch


def follow_production(saved: Eval, actor: Actor, switch_on: bool) -> None:
    watch = _locked(saved, actor)
    watch.enabled |= switch_on
    _settle(watch)
    if watch.rescore_runs or watch.rescore_hours:
        rescore(saved.version(), last_runs=watch.rescore_runs, last_hours=watch.rescore_hours, actor=actor)


def require_unused(provider: Provider) -> None:
    """Without it, every new result of a live eval would be an error."""
    for watch in Watch.objects.filter(project=provider.project_id, enabled=True).select_related("eval__production"):
        if watch.eval.production and str(provider.pk) in providers_of(watch.eval.production.graph):
            raise ValidationError(f"“{watch.eval}” calls “{provider}” on live traffic. Change it, or switch it off.")


def _locked(saved: Eval, actor: Actor) -> Watch:
    """By its eval first, as a change of production does."""
    actor.require(Role.EDITOR, saved.project_id)
    saved = saved.locked()
    watch, _ = Watch.objects.select_for_update(no_key=True).get_or_create(eval=saved, project=actor.project)
    watch.eval = saved
    return watch


def _settle(watch: Watch) -> None:
    watch.clean_fields(exclude=["eval", "project", "round", "approved"])
    if watch.approved and reaches_judge(watch.approved.graph) and watch.daily_cap is None:
        raise ValidationError({"daily_cap": "An eval that calls a judge needs a daily spending cap."})
    production = watch.eval.production
    watch.interrupted = watch.enabled and watch.needs_go_ahead and (watch.interrupted or watch.round_id is not None)
    watch.round = live_round(production) if production and watch.enabled and not watch.needs_go_ahead else None
    if not watch.enabled:
        watch.kept.all().delete()
    watch.save()


def _checked(given: Any, saved: Eval) -> dict[str, Any]:
    wanted = Filter.from_json({"level": saved.level} | given if isinstance(given, dict) else given)
    if wanted.level != saved.level:
        raise ValidationError({"filter": f"“{saved}” scores a {saved.level}, so its filter is of that level."})
    if any(condition.field == "eval" for condition in wanted.conditions):
        problem = (
            "New traffic has no results yet, so this filter cannot ask for one. Put that check first in this eval."
        )
        raise ValidationError({"filter": problem})
    return {name: part for name, part in wanted.to_json().items() if name != "level" and part}
