"""How far each version of an eval agrees with people. Sources of evidence are kept apart, as some are biased."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import Count, QuerySet

from analysis.agreement import Confusion, Estimate, Pairs, corrected_rate
from analysis.leaning import asks_person, leaning
from analysis.models import Exam, Mark, Sample
from evals.models import EvalVersion
from evals.reach import reaches_person
from monitoring.models import DECIDED, Label, Question, Result, State

PASSES: dict[str, bool] = {State.PASSED: True, State.FAILED: False}


class Source(StrEnum):
    SAMPLE = "sample"
    DATASET = "dataset"
    REVIEWS = "reviews"
    CORRECTIONS = "corrections"


TITLES = {Source.SAMPLE: "Random sample", Source.REVIEWS: "Review answers", Source.CORRECTIONS: "Corrections"}
BIASES = {
    Source.REVIEWS: "These are the cases that were sent to a person, so they are harder than most.",
    Source.CORRECTIONS: "People correct what is wrong and leave the rest, so this understates agreement.",
}


class Case(NamedTuple):
    result: int
    target: int
    should_pass: bool
    passed: bool | None


@dataclass
class Evidence:
    source: Source
    confusion: Confusion
    cases: list[Case] = field(default_factory=list)
    exam: Exam | None = None  # its marks are its cases

    @property
    def key(self) -> str:
        return f"{self.source}-{self.exam.pk}" if self.exam else self.source

    @property
    def title(self) -> str:
        return str(self.exam.snapshot) if self.exam else TITLES[self.source]

    @property
    def bias(self) -> str:
        return BIASES.get(self.source, "")


@dataclass
class Standing:
    version: EvalVersion
    evidence: list[Evidence]  # the most telling first

    @property
    def best(self) -> Evidence | None:
        return next((one for one in self.evidence if one.confusion.cases), None)


def standings(eval_id: Any, versions: Collection[EvalVersion]) -> list[Standing]:
    found = _of_traffic(eval_id, versions)
    exams = latest_exams(Exam.objects.filter(version__in=versions)).select_related("job", "snapshot__dataset")
    pairs: dict[int, Pairs] = {exam.pk: Counter() for exam in exams}
    marks = Mark.objects.filter(exam__in=pairs).values_list("exam", "should_pass", "verdict").annotate(Count("pk"))
    for pk, should_pass, verdict, count in marks:
        pairs[pk][should_pass, PASSES.get(verdict)] += count
    for exam in exams:
        found[exam.version_id].append(Evidence(Source.DATASET, Confusion.of(pairs[exam.pk]), exam=exam))
    return [
        Standing(version, sorted(found[version.pk], key=lambda one: (bool(one.bias), -one.confusion.cases)))
        for version in versions
    ]


def latest_exams(exams: QuerySet[Exam]) -> QuerySet[Exam]:
    """Running a version over the same columns again replaces what it got before."""
    same = "version_id", "snapshot__dataset_id", "output_key", "label_key"
    return exams.order_by(*same, "-pk").distinct(*same)


def right_verdicts(eval_id: Any) -> dict[Source, dict[int, bool]]:
    """Whether each target should pass, by each source. The sources come in rising order of authority."""
    said: dict[Source, dict[int, bool]] = {Source.REVIEWS: {}, Source.SAMPLE: {}, Source.CORRECTIONS: {}}
    reviews = Question.objects.filter(result__eval=eval_id, result__verdict__in=DECIDED, answered_at__isnull=False)
    answers = reviews.exclude(key="").order_by("answered_at").values_list("result__target_id", "result__verdict")
    said[Source.REVIEWS] = {target: PASSES[verdict] for target, verdict in answers}
    labels = Label.objects.filter(eval=eval_id, verdict__in=DECIDED)
    for source, target, verdict in labels.values_list("source", "target_id", "verdict"):
        said[Source.SAMPLE if source == Label.Source.SPOT_CHECK else Source.CORRECTIONS][target] = PASSES[verdict]
    return said


def _of_traffic(eval_id: Any, versions: Collection[EvalVersion]) -> defaultdict[int, list[Evidence]]:
    said = right_verdicts(eval_id)
    results = Result.objects.filter(version__in=versions).order_by("-at", "-pk")
    asking = {one.pk: {node.id: node for node in one.nodes} for one in versions if reaches_person(one.graph)}
    paths = dict(results.filter(version__in=asking, target_id__any=said[Source.REVIEWS]).values_list("pk", "path"))
    cases: defaultdict[tuple[int, Source], list[Case]] = defaultdict(list)
    known = results.filter(target_id__any=set().union(*said.values()))
    for pk, version, target, verdict in known.values_list("pk", "version", "target_id", "verdict"):
        for source, right in said.items():
            if target in right:
                # A verdict that is the person's own answer would agree with it every time.
                own = source is Source.REVIEWS and pk in paths and asks_person(asking[version], paths[pk])
                passed = leaning(asking[version], paths[pk]) if own else PASSES.get(verdict)
                cases[version, source].append(Case(pk, target, right[target], passed))
    found: defaultdict[int, list[Evidence]] = defaultdict(list)
    for (version, source), some in cases.items():
        found[version].append(Evidence(source, _confusion(some), some))
    return found


def _confusion(cases: list[Case]) -> Confusion:
    return Confusion.of(Counter((case.should_pass, case.passed) for case in cases))


class Correction(NamedTuple):
    sample: Sample
    graded: int
    estimate: Estimate | None

    @property
    def results(self) -> int:
        return self.sample.passed + self.sample.failed

    @property
    def as_judged(self) -> float:
        return self.sample.passed / self.results


def correction_of(standing: Standing) -> Correction | None:
    """From the version's latest sample alone: other grades were not drawn from the same results."""
    sample = standing.version.samples.order_by("pk").last()
    if sample is None:
        return None
    drawn = set(sample.targets)
    spot_checks = next((one.cases for one in standing.evidence if one.source is Source.SAMPLE), [])
    confusion = _confusion([case for case in spot_checks if case.target in drawn])
    return Correction(sample, confusion.cases, corrected_rate(sample.passed, sample.failed, confusion))
