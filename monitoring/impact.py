"""What a change to an eval would have made of recent traffic, in parts that are short enough to wait for."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import takewhile
from typing import Any, NamedTuple

from django.core import signing
from django.core.exceptions import ValidationError
from django.db.models import F, Max, QuerySet
from django.utils import timezone

from evals.interpreter import Program
from evals.models import Eval
from evals.results import Verdict
from evals.scoring import resolve_graph
from history.validating import within
from monitoring.models import VERDICTS, Result, State
from monitoring.replay import replay
from traces.listing import Place

DAYS = 30
PART = 2000
EXAMPLES = 10


@dataclass
class Impact:
    """The sums of all parts so far."""

    verdicts: int
    replayed: int = 0
    need_judge: int = 0
    need_person: int = 0
    pass_to_fail: int = 0
    fail_to_pass: int = 0
    changed: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)  # results' ids, with the verdicts they would get

    @property
    def other(self) -> int:
        return self.changed - self.pass_to_fail - self.fail_to_pass

    @property
    def known(self) -> int:
        return self.replayed - self.need_judge - self.need_person

    def add(self, result: Result, after: str) -> bool:
        """Whether its verdict would change."""
        self.replayed += 1
        self.need_judge += after == Verdict.UNDECIDED
        self.need_person += after == Verdict.WAITING
        if after in (Verdict.UNDECIDED, Verdict.WAITING, result.verdict):
            return False
        self.changed += 1
        self.pass_to_fail += (result.verdict, after) == (State.PASSED, State.FAILED)
        self.fail_to_pass += (result.verdict, after) == (State.FAILED, State.PASSED)
        if len(self.examples) < EXAMPLES:
            self.examples.append((result.pk, after))
        return True


class Part(NamedTuple):
    impact: Impact
    changes: list[tuple[Result, str]]  # of this part alone
    cursor: str | None  # for the next


def impact_of(saved: Eval, graph: Any, cursor: str = "") -> Part:
    with within("graph"):
        scoring = resolve_graph(saved.project, graph)
    salt = f"impact {saved.pk} {scoring.fingerprint}"
    recent = saved.results.filter(at__gte=timezone.now() - timedelta(days=DAYS), verdict__in=VERDICTS.values())
    impact, place = (
        _resumed(cursor, salt) if cursor else (Impact(recent.values("target_id").distinct().count()), Place())
    )
    ordered = recent.alias(started_at=F("at")).order_by("-at", "-pk").defer("path", "reason")
    ahead: list[Result] = list(ordered.filter(place.beyond())[:PART])
    latest = _latest(recent, ahead)
    program = Program(scoring.graph, scoring.mapping, scoring.threshold)
    replayed = replay(saved, program, [result.target_id for result in ahead if result in latest])
    done = list(takewhile(lambda result: result not in latest or result.target_id in replayed, ahead))
    outcomes = [(result, replayed[result.target_id].result.verdict) for result in done if result in latest]
    changes: list[tuple[Result, str]] = [outcome for outcome in outcomes if impact.add(*outcome)]
    if len(done) == len(ahead) < PART:
        impact.verdicts = impact.replayed  # some have come and gone since they were counted
    elif done:
        following = Place(True, (done[-1].at, done[-1].pk))
        return Part(impact, changes, signing.dumps([asdict(impact), str(following)], salt=salt))
    return Part(impact, changes, None)


def _latest(recent: QuerySet[Result], results: Sequence[Result]) -> set[Result]:
    """A target counts once, by the latest version that gave it a verdict.

    This is no join, since PostgreSQL makes that quadratic for an eval that its statistics lack.
    """
    theirs = recent.filter(target_id__in=[result.target_id for result in results])
    versions = dict(theirs.values_list("target_id").annotate(Max("version_id")))
    return {result for result in results if versions.get(result.target_id) == result.version_id}


def _resumed(cursor: str, salt: str) -> tuple[Impact, Place]:
    try:
        sums, place = signing.loads(cursor, salt=salt)
    except signing.BadSignature:
        raise ValidationError({"cursor": "This is not a cursor that a replay of this graph gave."}) from None
    return Impact(**sums), Place.parse(place)
