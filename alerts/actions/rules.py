from collections.abc import Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from alerts.actions.checking import call_off, check
from alerts.metrics import Metric
from alerts.models import MIN_SAMPLE, Channel, Rule
from history.audit import record

SETTINGS = ("name", "metric", "threshold", "window_minutes", "min_sample", "enabled")
MAX_RULES = 200


@transaction.atomic
def create_rule(*, actor: Actor, channels: Sequence[Channel] = (), **settings: Any) -> Rule:
    actor.require(Role.EDITOR)
    if Rule.objects.filter(project=actor.project).count() >= MAX_RULES:
        raise ValidationError(f"A project has up to {MAX_RULES} rules.")
    settings.setdefault("min_sample", None)
    return _save(Rule(project=actor.project, **settings), channels, "alert.rule_created", actor)


@transaction.atomic
def update_rule(rule: Rule, *, actor: Actor, channels: Sequence[Channel] | None = None, **settings: Any) -> Rule:
    actor.require(Role.EDITOR, rule.project_id)
    rule = rule.locked()
    paused = not settings.get("enabled", rule.enabled)
    if paused or any(settings[name] != getattr(rule, name) for name in settings.keys() & {"eval", "metric"}):
        call_off(rule, "paused" if paused else "given something else to watch")
        rule.value = None
    for name, value in settings.items():
        setattr(rule, name, value)
    return _save(rule, list(rule.channels.all()) if channels is None else channels, "alert.rule_updated", actor)


@transaction.atomic
def delete_rule(rule: Rule, *, actor: Actor) -> None:
    actor.require(Role.EDITOR, rule.project_id)
    record(actor, "alert.rule_deleted", rule)
    for locked in Rule.objects.select_for_update().filter(pk=rule.pk):
        call_off(locked, "deleted")
    Rule.objects.filter(pk=rule.pk).delete()


def _save(rule: Rule, channels: Sequence[Channel], action: str, actor: Actor) -> Rule:
    for used in (rule.eval, *channels):
        actor.require(Role.EDITOR, used.project_id)
    # A sum is exact, and a few dear results can overspend.
    rule.min_sample = rule.min_sample or (1 if rule.metric == Metric.SPEND else MIN_SAMPLE)
    rule.full_clean(validate_constraints=False)
    highest = 1_000_000 if rule.measure is Metric.SPEND else 1
    if not 0 <= rule.threshold <= highest:  # as NaN is not
        raise ValidationError({"threshold": f"Give a threshold from 0 to {rule.measure.show(highest)}."})
    rule.check_name()
    rule.find_way()
    rule.save()
    rule.channels.set(channels)
    settings = {name: getattr(rule, name) for name in SETTINGS if name != "name"}
    record(actor, action, rule, eval=rule.eval.name, **settings, channels=[channel.name for channel in channels])
    if rule.enabled:
        check(rule)
    return rule
