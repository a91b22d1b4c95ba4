from django.core.exceptions import ValidationError
from django.db import transaction
from pydantic import Field

from accounts.actor import Actor
from accounts.roles import Role
from experiments.comparison.judging import ANSWER_LENGTH
from experiments.comparison.pairing import sampling_order
from experiments.comparison.preference import question
from experiments.comparison.rows import first_answers, paired_rows
from experiments.comparison.scenarios import Array
from experiments.comparison.sides import Side
from experiments.comparison.stored import compare
from experiments.forecast import JUDGE_ANSWER_TOKENS, Forecast, mean_tokens
from experiments.models import Comparison, Judging
from experiments.preview import SAMPLE_ROWS
from history.audit import authorship, record
from history.validating import StrictShape
from jobs import actions as jobs
from jobs.models import Job
from providers.models import MAX_MODEL_NAME, Provider

CONCURRENCY = 16
ROWS = 200  # enough to know a win rate to about 7 points either way


class Request(StrictShape):
    provider: str = Field(min_length=1, max_length=200)
    model: str = Field(min_length=1, max_length=MAX_MODEL_NAME)
    rubric: str = Field("", max_length=20_000)
    limit: int = Field(ROWS, ge=1, le=100_000)
    max_tokens: int | None = Field(None, ge=1, le=1_000_000, description="The most that one verdict may take.")


def forecast_pairs(baseline: Side, candidate: Side, request: Request, *, actor: Actor) -> Forecast:
    """At most: two answers that are the same need no call."""
    provider = Provider.find(actor.project, request.provider, "provider")
    comparison = compare(baseline, candidate)
    lines = _sample(comparison, request.limit)
    rows = paired_rows(baseline, candidate, comparison.lines[lines[:SAMPLE_ROWS]], ANSWER_LENGTH)
    asked = (
        question(request.model, request.rubric, row.inputs, row.baseline.text or "", row.candidate.text or "")
        for row in map(first_answers, rows)
    )
    forecast = Forecast(judge_calls=2 * len(lines))
    tokens = mean_tokens(chat.messages for chat in asked)
    forecast.price(provider, request.model, forecast.judge_calls, tokens, JUDGE_ANSWER_TOKENS)
    return forecast


@transaction.atomic
def judge_pairs(baseline: Side, candidate: Side, request: Request, *, actor: Actor) -> Judging:
    """Have a model judge a random sample of the rows that both sides answered."""
    for side in (baseline, candidate):
        actor.require(Role.EDITOR, side.experiment.project_id)
        if side.revision.job.active:
            raise ValidationError(f"{side.experiment} is still running. Wait for it to end.")
    provider = Provider.find(actor.project, request.provider, "provider")
    comparison = compare(baseline, candidate)
    lines = _sample(comparison, request.limit)
    job = Job.objects.create(project=actor.project, kind="pairwise", concurrency=CONCURRENCY)
    judging = Judging.objects.create(
        comparison=comparison,
        job=job,
        provider=provider,
        model=request.model,
        rubric=request.rubric,
        max_tokens=request.max_tokens,
        **authorship(actor),
    )
    jobs.add_units(job, "SELECT ARRAY[unnest(%s::bigint[])]", [lines.tolist()])
    record(
        actor,
        "experiment.pairs_judged",
        candidate.experiment,
        baseline=comparison.baseline_name,
        model=request.model,
        rows=job.total,
    )
    return judging


@transaction.atomic
def stop_judging(judging: Judging, *, actor: Actor) -> None:
    actor.require(Role.EDITOR, judging.job.project_id)
    if judging.job.active:
        jobs.stop(judging.job, f"Stopped by {actor.name}.")
        record(actor, "experiment.judging_stopped", judging.comparison.revision.experiment, model=judging.model)


def _sample(comparison: Comparison, limit: int) -> Array:
    if any(column and column.makes_media for column in (comparison.baseline_column, comparison.column)):
        raise ValidationError("A pairwise judge reads text, and these answers are audio or images.")
    order = sampling_order(comparison.lines)
    lines: Array = order[comparison.lines["answered"][order]][:limit]
    if not len(lines):
        raise ValidationError("No row has an answer to the same input on both sides.")
    return lines
