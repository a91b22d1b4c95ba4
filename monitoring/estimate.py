"""What scoring some targets would take, from a replay of the newest of them."""

from dataclasses import dataclass
from math import ceil
from statistics import fmean
from typing import Any

from django.db.models import QuerySet

from evals import reach
from evals.models import EvalVersion
from evals.results import Subject, Verdict
from history.fields import as_text
from monitoring.models import Watch, consults
from monitoring.replay import replay
from monitoring.traffic import a_day_ago, watched
from providers import prices
from providers.models import Provider
from traces.spans import Level

SAMPLE = 200
CHARACTERS_PER_TOKEN = 4
INSTRUCTION_TOKENS, REPLY_TOKENS = 120, 80


@dataclass
class Estimate:
    """Where a route depends on an answer that is not known yet, the dearest is assumed."""

    runs: int
    targets: int
    units: int  # steps to run
    judge_calls: int = 0
    questions: int = 0
    spend: float | None = 0.0  # None if a price is unknown


def estimate(version: EvalVersion, targets: QuerySet[Any], *, reusing: bool = True) -> Estimate:
    """Without `reusing`, the targets stand for others like them, of which no answer is stored."""
    count = targets.count()
    runs = targets.values("run").distinct().count() if version.eval.level == Level.SPAN else count
    made = Estimate(runs, count, count * sum(bool(node.step.answers) for node in version.nodes))
    if not (count and consults(version)):
        return made
    newest = list(targets.order_by("-started_at").values_list("pk", flat=True)[:SAMPLE])
    sample = list(replay(version.eval, version.program(), newest, reusing=reusing).values())
    judged = [subject for subject, result in sample if result.verdict == Verdict.UNDECIDED]
    waiting = sum(result.verdict == Verdict.WAITING for _, result in sample)
    to_judges = ceil(count * len(judged) / len(sample)) if sample else count
    made.judge_calls = to_judges * len(reach.judges_of(version.graph))
    if reach.reaches_person(version.graph):
        made.questions = ceil(count * (len(judged) + waiting) / len(sample)) if sample else count
    if made.judge_calls:
        each = _judging_cost(version, judged) if judged else None
        made.spend = None if each is None else each * to_judges
    return made


def daily_estimate(watch: Watch) -> Estimate:
    """For a day of live traffic like the last."""
    return estimate(watch.eval.version(), watched(watch).filter(started_at__gte=a_day_ago()), reusing=False)


def _judging_cost(version: EvalVersion, subjects: list[Subject]) -> float | None:
    """Of asking every judge about one typical target."""
    length = fmean(len(as_text(subject.input or "")) + len(subject.output) for subject in subjects)
    providers = {str(one.pk): one for one in Provider.objects.filter(pk__in=reach.providers_of(version.graph))}
    total = 0.0
    for judge in reach.judges_of(version.graph):
        read = INSTRUCTION_TOKENS + round((length + len(judge.rubric)) / CHARACTERS_PER_TOKEN)
        provider = providers.get(judge.provider)
        cost = prices.estimate(provider, judge.model, read, REPLY_TOKENS) if provider else None
        if cost is None:
            return None
        total += cost
    return total
