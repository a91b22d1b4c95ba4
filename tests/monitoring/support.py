from django.utils import timezone

from evals.actions import save_eval, set_production
from jobs.models import ACTIVE, Job
from monitoring.actions.watching import give_go_ahead
from monitoring.models import Result
from monitoring.running.retrying import retry_delayed
from tests.evals.support import triage
from tests.support.pumps import eventually
from tests.traces.sending import START, said, send, span
from traces.actions.upkeep import announce_quiet
from traces.models import Conversation, Run

YES, NO = '{"reason": "Polite.", "answer": "yes"}', '{"reason": "Curt.", "answer": "no"}'


def contains(value):
    return {"check": "contains", "value": value}


def judge(rubric="Is it polite?", **more):
    return {"check": "judge", "provider": "local", "model": "m", "rubric": rubric, "answer": "yes_no", **more}


def publish(member, name="tone", level=None, **how):
    version = save_eval(name, actor=member.actor, level=level, **(how or {"check": contains("yes")}))
    return set_production(version, actor=member.actor)


def approve(member, saved, cap=10, **caps):
    return give_go_ahead(saved, version=saved.production.number, daily_cap=cap, **caps, actor=member.actor)


def live_triage(member):
    return approve(member, publish(member, graph=triage())).eval


def answers(member, *outputs, first=1, **attributes):
    """A run of one span for each output. They started in the last hour, a second apart."""
    ago = (timezone.now() - START).total_seconds() - 3600
    numbered = enumerate(outputs, first)
    send(member, *(span(1, 0, said("Well?", text, **attributes), trace=n, start=ago + n) for n, text in numbered))


def go_quiet():
    for model in (Run, Conversation):
        model.objects.exclude(quiet_at=None).update(quiet_at=START)
    announce_quiet()


def at_rest():
    eventually(lambda: not Job.objects.filter(status__in=ACTIVE).exists())


def verdicts(**which):
    at_rest()
    return list(Result.objects.filter(**which).order_by("at", "version__number").values_list("verdict", flat=True))


def retried(saved):
    saved.versions.first().rounds.update(retry_at=START)
    retry_delayed()
    return verdicts()
