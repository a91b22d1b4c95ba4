"""What judges and people have already said about targets, so that nobody is asked twice."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from evals.results import Answer, Visit, answers_on
from monitoring.models import Question, Result


def known_answers(eval_id: Any, target_ids: Collection[int]) -> defaultdict[int, dict[str, Answer]]:
    """From every version. An answer's key holds the step and its inputs, so one that no longer applies is not found."""
    known: defaultdict[int, dict[str, Answer]] = defaultdict(dict)
    results = Result.objects.filter(eval=eval_id, target_id__in=target_ids)
    for target_id, path in results.order_by("scored_at").values_list("target_id", "path"):
        known[target_id] |= answers_on(Visit(**visit) for visit in path)
    answered = Question.objects.filter(result__in=results, answered_at__isnull=False).exclude(key="")
    answered = answered.order_by("answered_at")
    for target_id, key, answer, note in answered.values_list("result__target_id", "key", "answer", "note"):
        known[target_id][key] = Answer(answer, reason=note)
    return known
