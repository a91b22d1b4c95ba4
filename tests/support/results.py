"""Live results written straight to the table, for tests of what reads them."""

from datetime import timedelta
from itertools import count

from django.utils import timezone

from evals.actions import save_eval
from monitoring.models import Result, Round

VERDICTS = {"P": "passed", "F": "failed", "E": "errored", "S": "skipped", "D": "delayed", "W": "waiting"}
TARGETS = count(10**9)


def new_version(member, name="tone", **how):
    return save_eval(name, actor=member.actor, **(how or {"check": {"check": "contains", "value": "yes"}}))


def scored(version, letters, *, first=None, ago=timedelta(seconds=5), **fields):
    """A result for each letter. With `first`, their targets are numbered from there, for versions to share."""
    round, _ = Round.objects.get_or_create(version=version, rescoring=False)
    common = {"project_id": version.eval.project_id, "eval": version.eval, "version": version, "round": round}
    common |= {"level": "span", "at": (then := timezone.now() - ago), "scored_at": then, "cost": 0, "route": [0]}
    return Result.objects.bulk_create(
        Result(**common | {"score": {"P": 1, "F": 0}.get(letter)} | fields, target_id=target, verdict=VERDICTS[letter])
        for letter, target in zip(letters, TARGETS if first is None else count(first), strict=False)
    )
