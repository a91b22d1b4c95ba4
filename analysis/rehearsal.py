"""Which known cases an unsaved graph would fix and break. It writes nothing, and calls a judge only if told to."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from accounts.actor import Actor
from accounts.roles import Role
from analysis.models import Exam, Mark
from analysis.standing import PASSES, latest_exams, right_verdicts
from evals import trial
from evals.interpreter import Program
from evals.models import Eval
from evals.reach import providers_of
from evals.results import Known, Subject, Verdict, Visit, answers_on
from evals.scoring import resolve_graph
from evals.subjects import subject_of
from history.validating import within
from monitoring.answers import known_answers
from monitoring.models import DECIDED
from monitoring.replay import run_all
from providers.models import Provider
from traces.spans import Level
from traces.targets import targets

MOST = 500  # of traffic, and again of datasets
MOST_ASKED = 200


class KnownCase(NamedTuple):
    before: int | Mark  # a result's id, or a mark
    should_pass: bool
    was_right: bool
    subject: Subject
    answers: Known


@dataclass
class Rehearsal:
    cases: int
    fixes: list[KnownCase] = field(default_factory=list)
    breaks: list[KnownCase] = field(default_factory=list)
    still_wrong: int = 0
    still_right: int = 0
    need_judge: int = 0
    cost: float | None = 0.0

    @property
    def tried(self) -> int:
        return len(self.fixes) + len(self.breaks) + self.still_wrong + self.still_right

    @property
    def no_verdict(self) -> int:
        """For a skip, an error, a person to wait for, or want of time."""
        return self.cases - self.tried - self.need_judge


def rehearse(saved: Eval, graph: Any, *, ask_judge: bool = False, actor: Actor) -> Rehearsal:
    actor.require(Role.EDITOR, saved.project_id)
    with within("graph"):
        scoring = resolve_graph(actor.project, graph)
    program, cases = Program(scoring.graph, scoring.mapping, scoring.threshold), _of_traffic(saved) + _of_exams(saved)
    work = {place: (case.subject, case.answers) for place, case in enumerate(cases)}
    results = run_all(program, work)
    if ask_judge:
        unasked = [place for place in work if place in results and results[place].verdict == Verdict.UNDECIDED]
        ask = trial.asking([*Provider.objects.filter(project=actor.project, pk__in=providers_of(scoring.graph))])
        results |= run_all(program, {place: work[place] for place in unasked[:MOST_ASKED]}, ask, trial.SECONDS)
    found = Rehearsal(len(cases))
    for place, result in sorted(results.items()):
        case, passed = cases[place], PASSES.get(result.verdict)
        found.cost = None if found.cost is None or result.cost is None else found.cost + result.cost
        found.need_judge += result.verdict == Verdict.UNDECIDED
        if passed is None:
            continue
        right = passed == case.should_pass
        if right != case.was_right:
            (found.fixes if right else found.breaks).append(case)
        elif right:
            found.still_right += 1
        else:
            found.still_wrong += 1
    return found


def _of_traffic(saved: Eval) -> list[KnownCase]:
    """Each against its verdict from the newest version that gave one."""
    right = {target: passes for said in right_verdicts(saved.pk).values() for target, passes in said.items()}
    ids = sorted(right, reverse=True)[:MOST]
    results = saved.results.filter(version__in=list(saved.versions.all()), target_id__in=ids, verdict__in=DECIDED)
    newest = results.order_by("-target_id", "-version_id").distinct("target_id")
    found, answers = targets(Level(saved.level), ids), known_answers(saved.pk, ids)
    return [
        KnownCase(pk, right[target], PASSES[verdict] == right[target], subject_of(found[target]), answers[target])
        for pk, target, verdict in newest.values_list("pk", "target_id", "verdict")
        if target in found
    ]


def _of_exams(saved: Eval) -> list[KnownCase]:
    exams = latest_exams(Exam.objects.filter(version__eval=saved)).values("pk")
    decided = Mark.objects.filter(exam__in=exams, verdict__in=DECIDED)
    same = "row__scenario", "exam__output_key", "exam__label_key"
    newest = decided.order_by(*same, "-exam__version_id").distinct(*same).values("pk")[:MOST]
    return [
        KnownCase(
            mark,
            mark.should_pass,
            PASSES[mark.verdict] == mark.should_pass,
            mark.exam.subject_of(mark.row),
            answers_on(Visit(**visit) for visit in mark.path),
        )
        for mark in Mark.objects.filter(pk__in=newest).select_related("row", "exam__snapshot").order_by("row__rank")
    ]
