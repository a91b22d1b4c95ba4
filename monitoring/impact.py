"""What a change to an eval would have made of recent traffic."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.utils import timezone

from evals.interpreter import Program
from evals.models import Eval
from evals.results import Verdict
from evals.scoring import resolve_graph
from history.validating import within
from monitoring.models import Result, State
from monitoring.replay import replay

DAYS = 30
MOST = 2000
OPEN = (Verdict.UNDECIDED, Verdict.WAITING)


@dataclass
class Impact:
    verdicts: int
    replayed: int = 0  # the newest, if there are too many to wait for
    need_judge: int = 0
    need_person: int = 0
    changes: list[tuple[Result, str]] = field(default_factory=list)  # each with the verdict that it would get

    def count(self, before: str, after: str) -> int:
        return sum((result.verdict, verdict) == (before, after) for result, verdict in self.changes)

    @property
    def pass_to_fail(self) -> int:
        return self.count(State.PASSED, State.FAILED)

    @property
    def fail_to_pass(self) -> int:
        return self.count(State.FAILED, State.PASSED)

    @property
    def other(self) -> int:
        return len(self.changes) - self.pass_to_fail - self.fail_to_pass

    @property
    def known(self) -> int:
        return self.replayed - self.need_judge - self.need_person


def impact_of(saved: Eval, graph: Any) -> Impact:
    """Each target counts once, by the verdict of the latest version that scored it."""
    with within("graph"):
        scoring = resolve_graph(saved.project, graph)
    program = Program(scoring.graph, scoring.mapping, scoring.threshold)
    verdicts = (State.PASSED, State.FAILED, State.SKIPPED)
    recent = saved.results.filter(at__gte=timezone.now() - timedelta(days=DAYS), verdict__in=verdicts)
    newest = recent.order_by("-at", "-pk")[:MOST]
    latest = {result.target_id: result for result in sorted(newest, key=lambda one: (one.at, one.version_id))}
    total = recent.count() if len(newest) == MOST else len(latest)
    replayed = replay(saved, program, list(reversed(latest)))
    impact = Impact(total, replayed=len(replayed))
    for target_id, (_, again) in replayed.items():
        impact.need_judge += again.verdict == Verdict.UNDECIDED
        impact.need_person += again.verdict == Verdict.WAITING
        if again.verdict not in OPEN and again.verdict != latest[target_id].verdict:
            impact.changes.append((latest[target_id], again.verdict))
    return impact
