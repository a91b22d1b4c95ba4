"""Experiments as the API gives them."""

from datetime import datetime
from typing import Any
from uuid import UUID

from typing_extensions import TypedDict

from evalsite.api.shapes import filled
from experiments.comparison.shapes import ComparisonJson
from experiments.comparison.verdict import verdict_of
from experiments.models import Column, Experiment, Revision, Scorer
from history.validating import Shape
from jobs.models import Status


class AtRevision(Shape):
    revision: str = ""


class ProgressJson(TypedDict):
    done: int
    total: int


class ScorerJson(TypedDict):
    name: str
    eval: UUID | None
    version: int | None
    fingerprint: str
    threshold: float
    required: bool
    judge: str | None


class Passes(TypedDict):
    passed: int
    failed: int
    errored: int
    pass_rate: float | None
    mean_score: float | None


class ColumnScorerJson(Passes):
    name: str
    skipped: int
    lower_is_better: bool
    rate_name: str | None
    error_rate: float | None


class CellErrorJson(TypedDict):
    message: str
    cells: int


class ColumnJson(Passes):
    id: UUID
    label: str
    provider: str | None
    model: str | None
    kind: str
    prompt: str | None
    agent: str | None
    service: str | None
    instructions: str | None
    version: int | None
    version_hash: str | None
    params: dict[str, Any]
    total: int
    unscored: int
    missing: int
    cost: float | None
    cells_with_cost: int
    scoring_cost: float | None
    input_tokens: float | None
    output_tokens: float | None
    tokens: float | None
    mean_latency_ms: float | None
    errors: list[CellErrorJson]
    scorers: list[ColumnScorerJson]


class ExperimentJson(TypedDict):
    """`verdict` compares the first column with the baseline run. Once it is `completed`, all of this is final."""

    id: UUID
    name: str
    type: Experiment.Type
    status: Status
    progress: ProgressJson
    waiting: str | None
    error: str | None
    stop_reason: str | None
    stopped_early: bool
    url: str
    dataset: str
    dataset_id: UUID
    dataset_version: int
    rows: int
    repetitions: int
    revision: int
    system_version_label: str | None
    baseline: UUID | None
    pinned: bool
    archived: bool
    created_at: datetime
    finished_at: datetime | None
    spent: float
    agreement: dict[str, int | str | dict[str, int] | None] | None
    scorers: list[ScorerJson]
    columns: list[ColumnJson]
    verdict: ComparisonJson | None


class RevisionJson(TypedDict):
    revision: int
    note: str
    status: Status
    author: str
    created_at: datetime


class ForecastJson(TypedDict):
    calls: int
    judge_calls: int
    rescored: int
    known_cost: float
    unpriced: list[str]
    without_variables: list[str]
    cost: float | None


def experiment_json(revision: Revision) -> ExperimentJson:
    experiment, job, verdict = revision.experiment, revision.job, verdict_of(revision)
    return filled(
        ExperimentJson,
        experiment,
        status=job.status,
        progress=filled(ProgressJson, job),
        waiting=job.waiting or None,
        error=job.error or None,
        stop_reason=job.stop_reason or None,
        stopped_early=revision.stopped_early,
        url=experiment.get_absolute_url(),
        dataset=experiment.dataset.name,
        dataset_version=experiment.snapshot.number,
        rows=experiment.row_count,
        revision=revision.number,
        system_version_label=experiment.system_version_label or None,
        baseline=experiment.baseline_id,
        archived=experiment.archived_at is not None,
        finished_at=job.finished_at,
        spent=revision.spent,
        agreement=revision.agreed or None,
        scorers=[_scorer_json(scorer) for scorer in revision.scorers],
        columns=[_column_json(revision, column) for column in revision.columns],
        verdict=verdict and verdict.as_json(),
    )


def revision_json(revision: Revision) -> RevisionJson:
    return filled(
        RevisionJson, revision, revision=revision.number, status=revision.job.status, author=revision.author_name
    )


def _scorer_json(scorer: Scorer) -> ScorerJson:
    version = scorer.version
    return filled(
        ScorerJson,
        scorer,
        eval=version and version.eval_id,
        version=version and version.number,
        judge=scorer.judge or None,
    )


def _column_json(revision: Revision, column: Column) -> ColumnJson:
    tally, prompt, agent = revision.tally(column), column.prompt_version, column.agent_version
    version = prompt or agent
    return filled(
        ColumnJson,
        tally,
        id=column.pk,
        label=column.label,
        provider=column.provider and column.provider.name,
        model=column.model or None,
        prompt=prompt and prompt.prompt.name,
        agent=agent and agent.agent.name,
        service=column.service and column.service.name,
        kind=column.kind,
        instructions=column.instructions or None,
        version=version and version.number,
        version_hash=version and version.version_hash,
        params=column.params,
        mean_score=tally.score.mean,
        cost=tally.cost.total,
        cells_with_cost=tally.cost.known,
        scoring_cost=tally.scoring_cost.total,
        input_tokens=tally.input_tokens.total,
        output_tokens=tally.output_tokens.total,
        tokens=tally.tokens.total,
        mean_latency_ms=tally.latency_ms.mean,
        errors=[{"message": message, "cells": cells} for message, cells in tally.errors.items()],
        scorers=[
            filled(
                ColumnScorerJson,
                own,
                name=scorer.name,
                mean_score=own.score.mean,
                lower_is_better=scorer.lower_is_better,
                rate_name=scorer.rate_name or None,
                error_rate=own.error_rate if scorer.rate_name else None,
            )
            for scorer, own in zip(revision.scorers, tally.scorers, strict=True)
        ],
    )
