"""Makes a project large by copying what it has. Each copy is older than the one before, and has its own name."""

from django.db.models import Max

from accounts.models import ApiKey
from agents.models import Agent, AgentVersion, Service
from alerts.models import Channel, Rule
from benchmarks.large.copying import copy
from datasets.models import Dataset, Row, Snapshot
from evals.models import Eval, EvalVersion
from experiments.models import Cell, Column, Comparison, Experiment, Revision, Scorer
from history.models import AuditEntry
from jobs.models import Job
from monitoring.models import Result
from promotions.models import Event, Review
from prompts.models import Prompt, PromptVersion
from traces.models import Conversation, Run, Span

NAMED = {"name": "name || ' ' || n"}
TOPIC = "(ARRAY['Shorter', 'Stricter', 'Few-shot', 'Warmer', 'Cheaper', 'Nightly', 'Retrieval'])[mod(n, 7) + 1]"


def earlier(step: str, *columns: str) -> dict[str, str]:
    return {column: f"{column} - n * interval '{step}'" for column in columns}


def grow_traffic(times: int, scored_by: Eval) -> None:
    """Only the oldest copies have errored results, so that a search for them has the whole way to go."""
    past = earlier("3 hours", "started_at", "ended_at", "last_seen_at", "at", "scored_at") | {"quiet_at": "NULL"}
    results = {
        "target_id": "target_id + n * {Span}",
        "run_id": "run_id + n * {Run}",
        "verdict": f"CASE WHEN n = {times} AND mod(id, 50) = 0 THEN 'errored' ELSE verdict END",
    }
    copy(
        times,
        (Conversation.objects.all(), past | NAMED),
        (Run.objects.all(), past | {"trace_id": "md5(trace_id || n)"}),
        (Span.objects.all(), past),
        (Result.objects.filter(eval=scored_by), past | results),
    )


def grow_experiments(times: int, original: Experiment) -> None:
    """All in the one series, each with its cells and its verdict."""
    past = earlier("2 hours", "created_at", "finished_at")
    last = original.dataset.experiments.aggregate(last=Max("number"))["last"]
    own = {"name": f"{TOPIC} || ' ' || n", "number": f"{last} + n", "pinned": "false", "baseline_id": "baseline_id"}
    tallies = "(SELECT json_object_agg(md5(key || ' ' || n)::uuid, value) FROM json_each(tallies))"
    against = {name: name for name in ("baseline_revision_id", "baseline_column_id")}
    copy(
        times,
        (Job.objects.filter(pk=original.latest.job_id), past),
        (Experiment.objects.filter(pk=original.pk), past | own),
        (Revision.objects.filter(pk=original.latest_id), past | {"tallies": tallies}),
        (Column.objects.filter(experiment=original), {}),
        (Scorer.objects.filter(experiment=original), {}),
        (Cell.objects.filter(column__experiment=original), {}),
        (Comparison.objects.filter(revision=original.latest_id), past | against),
    )


def grow_lists(times: int, prompt: Prompt, saved: Eval, dataset: Dataset) -> None:
    """So many of each thing that has a list, and so many versions of the prompt and the eval."""
    past = earlier("1 day", "created_at")
    versions, checks = PromptVersion.objects.filter(prompt=prompt), EvalVersion.objects.filter(eval=saved)
    copy(times, (Prompt.objects.filter(pk=prompt.pk), past | NAMED), (versions, past))
    copy(times, (Eval.objects.filter(pk=saved.pk), past | NAMED | {"production_id": "NULL"}), (checks, past))
    for numbered in (versions, checks):
        copy(times, (numbered.filter(number=1), {"number": f"{numbered.count()} + n"}))
    copy(
        times,
        (Dataset.objects.filter(pk=dataset.pk), past | NAMED),
        (Snapshot.objects.filter(dataset=dataset), past),
        (Row.objects.filter(dataset=dataset), {"scenario": "scenario + n * {Row}"}),
    )
    closed = Review.objects.filter(status="promoted")
    copy(times, (closed, past), (Event.objects.filter(review__in=closed), past))
    copy(times, (ApiKey.objects.all(), past | NAMED | {"digest": "md5(digest || n)"}))
    copy(times, (Rule.objects.all(), NAMED), (Channel.objects.all(), NAMED), (Service.objects.all(), NAMED))
    copy(times, (Agent.objects.all(), NAMED), (AgentVersion.objects.all(), past))


def grow_audit_log(times: int) -> None:
    copy(times, (AuditEntry.objects.all(), earlier("1 hour", "at") | {"target": "target || ' ' || n"}))
