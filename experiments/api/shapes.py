"""Experiments and cells as the API gives them."""

from dataclasses import asdict
from typing import Any

from rest_framework.serializers import BaseSerializer

from experiments.columns.base import Sent
from experiments.comparison.verdict import verdict_of
from experiments.models import Cell, Column, Comment, Experiment, Revision, Scorer
from providers.chat import Chat


class ExperimentSerializer(BaseSerializer[Experiment]):
    def to_representation(self, instance: Experiment) -> dict[str, Any]:
        return experiment_json(instance.current)


class RevisionSerializer(BaseSerializer[Revision]):
    def to_representation(self, instance: Revision) -> dict[str, Any]:
        return {
            "revision": instance.number,
            "note": instance.note,
            "status": instance.job.status,
            "author": instance.author_name,
            "created_at": instance.created_at,
        }


def experiment_json(revision: Revision) -> dict[str, Any]:
    experiment, job, verdict = revision.experiment, revision.job, verdict_of(revision)
    return {
        "id": experiment.pk,
        "name": experiment.name,
        "type": experiment.type,
        "status": job.status,
        "progress": {"done": job.done, "total": job.total},
        "waiting": job.waiting or None,
        "error": job.error or None,
        "stop_reason": job.stop_reason or None,
        "stopped_early": revision.stopped_early,
        "url": experiment.get_absolute_url(),
        "dataset": experiment.dataset.name,
        "dataset_id": experiment.dataset_id,
        "dataset_version": experiment.snapshot.number,
        "rows": experiment.row_count,
        "repetitions": experiment.repetitions,
        "revision": revision.number,
        "system_version_label": experiment.system_version_label or None,
        "baseline": experiment.baseline_id,
        "pinned": experiment.pinned,
        "archived": experiment.archived_at is not None,
        "created_at": experiment.created_at,
        "finished_at": job.finished_at,
        "spent": revision.spent,
        "agreement": revision.agreed or None,
        "scorers": [_scorer_json(scorer) for scorer in revision.scorers],
        "columns": [_column_json(revision, column) for column in revision.columns],
        "verdict": verdict and verdict.as_json(),
    }


def cell_json(cell: Cell, scorers: list[Scorer]) -> dict[str, Any]:
    results = zip(scorers, cell.results, strict=False)
    return {
        "id": cell.pk,
        "column": cell.column_id,
        "row": cell.scenario,
        "position": cell.position,
        "repetition": cell.repetition,
        "status": cell.status,
        "overruled": bool(cell.overruled),
        "output": None if cell.error else cell.output,
        "tool_calls": cell.tool_calls,
        "score": cell.score,
        "error": cell.error or None,
        "results": [{"scorer": scorer.name, **asdict(result)} for scorer, result in results if result],
        "cost": cell.cost,
        "latency_ms": cell.latency_ms,
        "input_tokens": cell.input_tokens,
        "output_tokens": cell.output_tokens,
        "tokens": cell.tokens,
        "repaired": cell.repaired,
    } | {name: cell.extras.get(name) for name in ("finish_reason", "reasoning", "agent_run_id", "metadata")}


def request_json(request: Chat | Sent) -> dict[str, Any]:
    sent = {"messages": request.messages} if isinstance(request, Chat) else {"inputs": request.inputs}
    return {"model": request.model or None, **sent, **request.params}


def comment_json(comment: Comment) -> dict[str, Any]:
    return {
        "text": comment.text,
        "grade": comment.grade or None,
        "author": comment.author_name,
        "at": comment.created_at,
    }


def _scorer_json(scorer: Scorer) -> dict[str, Any]:
    return {
        "name": scorer.name,
        "eval": scorer.version and scorer.version.eval_id,
        "version": scorer.version and scorer.version.number,
        "fingerprint": scorer.fingerprint,
        "threshold": scorer.threshold,
        "required": scorer.required,
        "judge": scorer.judge or None,
    }


def _column_json(revision: Revision, column: Column) -> dict[str, Any]:
    tally, prompt, agent = revision.tally(column), column.prompt_version, column.agent_version
    version = prompt or agent
    counts = ("passed", "failed", "errored")
    return {
        "id": column.pk,
        "label": column.label,
        "provider": column.provider and column.provider.name,
        "model": column.model or None,
        "prompt": prompt and prompt.prompt.name,
        "agent": agent and agent.agent.name,
        "service": column.service and column.service.name,
        "version": version and version.number,
        "version_hash": version and version.version_hash,
        "kind": column.kind,
        "instructions": column.instructions or None,
        "params": column.params,
        **{name: getattr(tally, name) for name in ("total", *counts, "unscored", "missing", "pass_rate")},
        "mean_score": tally.score.mean,
        "cost": tally.cost.total,
        "cells_with_cost": tally.cost.known,
        "scoring_cost": tally.scoring_cost.total,
        "input_tokens": tally.input_tokens.total,
        "output_tokens": tally.output_tokens.total,
        "tokens": tally.tokens.total,
        "mean_latency_ms": tally.latency_ms.mean,
        "errors": [{"message": message, "cells": cells} for message, cells in tally.errors.items()],
        "scorers": [
            {"name": scorer.name, "mean_score": own.score.mean}
            | {name: getattr(own, name) for name in (*counts, "skipped", "pass_rate")}
            for scorer, own in zip(revision.scorers, tally.scorers, strict=True)
        ],
    }
