"""The evidence for a version: a column that ran it, set against the version in production."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Least

from accounts.models import not_found
from experiments.comparison.reading import rows
from experiments.comparison.setups import matching
from experiments.comparison.sides import Side
from experiments.comparison.stored import compare
from experiments.lookup import columns_covering
from experiments.models import Column, Comparison, Experiment, Revision, Scorer
from jobs.models import Status
from promotions import findings
from promotions.findings import Finding
from promotions.models import Policy
from prompts.models import PromptVersion

RUNS_SEARCHED = 50  # for one in which production was scored


@dataclass(frozen=True)
class Evidence:
    candidate: Side
    baseline: Side | None
    comparison: Comparison | None

    @classmethod
    def gather(
        cls, version: PromptVersion, production: PromptVersion | None, run: Experiment, column: UUID | None
    ) -> Self:
        candidate = _candidate(version, run, column)
        baseline = _baseline(production, candidate) if production else None
        return cls(candidate, baseline, compare(baseline, candidate) if baseline else None)

    def findings(self, production: PromptVersion | None, policy: Policy) -> Iterator[Finding]:
        summary = self.comparison.summary if self.comparison else None
        if production and summary:
            yield from findings.of_comparison(summary, f"v{production.number}")
        elif production:
            text = f"Not compared: v{production.number} in production has no completed run on this dataset."
            yield Finding("flagged", "not_compared", text)
        candidate = self.candidate
        yield from findings.of_completeness(candidate.revision.tally(candidate.column), candidate.lost, summary)
        yield from against_policy(candidate, policy)
        columns = [side.column for side in (candidate, self.baseline) if side]
        for column in columns:
            yield from _departures(column)
        if any(column.provider and column.provider.is_recorded for column in columns):
            yield Finding("flagged", "recorded", "These are recorded answers. No model was called for this evidence.")
        if candidate.column.kind == Column.Kind.EXTERNAL:
            yield Finding("flagged", "external", "The answers came from your own code, which said what version it ran.")


def against_policy(candidate: Side, policy: Policy) -> Iterator[Finding]:
    run, tally = candidate.experiment, candidate.revision.tally(candidate.column)
    if policy.dataset:
        met = run.dataset_id == policy.dataset_id
        yield findings.rule("dataset", met, f"the dataset {policy.dataset}", f"ran on {run.dataset}")
    if policy.min_rows:
        positions = candidate.cells.filter(status__in=["passed", "failed"]).values("position").distinct()
        scored = positions.count() if run.repetitions > 1 else tally.scored
        yield findings.rule("min_rows", scored >= policy.min_rows, rows(policy.min_rows), f"scored {scored:,}")
    if policy.min_pass_rate:
        met = (tally.pass_rate or 0) >= policy.min_pass_rate
        wanted = f"a pass rate of {policy.min_pass_rate * 100:g}%"
        yield findings.rule("min_pass_rate", met, wanted, f"passed {tally.passed:,} of {tally.scored:,}")


def find_run(project_id: int, reference: UUID) -> Experiment:
    run = Experiment.objects.whole().filter(project=project_id, pk=reference).first()
    if run is None:
        raise ValidationError({"experiment": not_found(f"This project has no experiment {reference}.")})
    return run


def covering(version: PromptVersion) -> QuerySet[Column]:
    """The columns of completed runs that ran this exact content, newest first. Archived runs are left out."""
    columns = columns_covering(version).filter(experiment__archived_at=None)
    return columns.filter(experiment__latest__job__status=Status.COMPLETED).order_by("-experiment__created_at", "place")


def _candidate(version: PromptVersion, run: Experiment, chosen: UUID | None) -> Side:
    columns = _columns_of(version, run.current)
    if not columns:
        raise ValidationError(
            {"experiment": f"{run} did not run {version}, whose hash is {version.version_hash[:12]}."}
        )
    if run.status != Status.COMPLETED:
        raise ValidationError({"experiment": f"{run} is {run.status}. Evidence must be completed."})
    if chosen and not (columns := [column for column in columns if column.pk == chosen]):
        raise ValidationError({"column": not_found(f"{run} has no such column for {version}.")})
    if not (columns := _scored(columns, run.current)):
        raise ValidationError({"experiment": f"No answer of {version} in {run} was scored."})
    faithful = _most_faithful(columns)
    return Side(next((one for one in faithful if one.prompt_version == version), faithful[0]), run.current)


def _baseline(production: PromptVersion, candidate: Side) -> Side | None:
    """A column of the same run, else of production's run on the same dataset that compares best."""
    for revision in _revisions_of(production, candidate.revision):
        if columns := _scored([one for one in _columns_of(production, revision) if one != candidate.column], revision):
            return Side(matching(candidate.column, _most_faithful(columns)), revision)
    return None


def _revisions_of(production: PromptVersion, own: Revision) -> Iterator[Revision]:
    """Being the latest counts last, or a quick try on a few rows, or with other scorers, would hide a regression.

    So would a rerun that is under way or was stopped, so each run is taken as it last completed.
    """
    yield own
    run, fingerprints = own.experiment, [scorer.fingerprint for scorer in own.scorers]
    shared = Scorer.objects.current().filter(experiment=OuterRef("experiment"), fingerprint__in=fingerprints)
    best_first = Exists(shared).desc(), Least("experiment__row_count", run.row_count).desc(), "-experiment__created_at"
    others = columns_covering(production).filter(
        Exists(Revision.objects.completed().filter(experiment=OuterRef("experiment"))),
        experiment__dataset=run.dataset_id,
        experiment__archived_at=None,
    )
    for pk in dict.fromkeys(others.order_by(*best_first).values_list("experiment", flat=True)[:RUNS_SEARCHED]):
        for other in Experiment.objects.whole().filter(pk=pk):
            yield from other.revisions.completed().select_related("job")[:1]


def _columns_of(version: PromptVersion, revision: Revision) -> list[Column]:
    wanted = (version.prompt_id, version.fingerprint)
    ran = [(column, column.prompt_version) for column in revision.columns]
    return [column for column, one in ran if one and (one.prompt_id, one.fingerprint) == wanted]


def _scored(columns: Sequence[Column], revision: Revision) -> list[Column]:
    return [column for column in columns if revision.tally(column).scored]


def _most_faithful(columns: Sequence[Column]) -> list[Column]:
    departures = {column: len(_departures(column)) for column in columns}
    return [column for column in columns if departures[column] == min(departures.values())]


def _departures(column: Column) -> list[Finding]:
    version = column.prompt_version
    assert version
    params = column.params if column.provider_id else version.params  # an ingested run does not say
    return list(findings.of_setup(f"v{version.number}", (version.model, version.params), (column.model, params)))
