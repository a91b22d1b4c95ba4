from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from analysis.models import Exam
from datasets.actions.versions import latest_snapshot
from datasets.models import Dataset
from evals.checks.base import quote
from evals.models import EvalVersion
from history.audit import authorship, record
from history.fields import as_text
from jobs import actions as jobs
from jobs.models import Job

MAX_ROWS = 10_000
CONCURRENCY = 16
WORDS = dict.fromkeys(["pass", "passed", "yes", "true", "1"], True)
WORDS |= dict.fromkeys(["fail", "failed", "no", "false", "0"], False)


@transaction.atomic
def start_exam(
    version: EvalVersion, dataset: Dataset, *, output: str, label: str = "", passing: str = "", actor: Actor
) -> Exam:
    """`output` and `label` name columns, and no `label` means Expected. With `passing`, any other label is a fail."""
    for project_id in (version.eval.project_id, dataset.project_id):
        actor.require(Role.EDITOR, project_id)
    snapshot = latest_snapshot(dataset, actor=actor)
    if snapshot.row_count > MAX_ROWS:
        raise ValidationError({"dataset": f"A labelled dataset has up to {MAX_ROWS:,} rows."})
    if label == output:
        raise ValidationError({"label": "The answer and the verdict on it cannot be one column."})
    exam = Exam(version=version, snapshot=snapshot, **authorship(actor))
    exam.output_key = snapshot.field(output, "output")["key"]
    exam.label_key = label and snapshot.field(label, "label")["key"]
    labels = {row.pk: word for row in snapshot.rows.iterator(200) if (word := _word(exam.label_of(row)))}
    should_pass = _read(list(labels.values()), _word(passing))
    exam.job = Job.objects.create(project=actor.project, kind="exam", concurrency=CONCURRENCY)
    exam.save()
    keys = "SELECT ARRAY[id, passes::int] FROM unnest(%s::bigint[], %s::bool[]) AS labels (id, passes)"
    jobs.add_units(exam.job, keys, [list(labels), should_pass])
    record(actor, "eval.exam_started", version.eval, version=version.number, dataset=str(snapshot), rows=len(labels))
    return exam


@transaction.atomic
def stop_exam(exam: Exam, *, actor: Actor) -> None:
    actor.require(Role.EDITOR, exam.job.project_id)
    if exam.job.active:
        jobs.stop(exam.job, f"Stopped by {actor.name}.")
        record(actor, "eval.exam_stopped", exam.version.eval, version=exam.version.number)


def _word(label: Any) -> str:
    return "" if label is None else as_text(label).strip().casefold()


def _read(labels: list[str], passing: str) -> list[bool]:
    if not labels:
        raise ValidationError({"label": "No row has a label there."})
    if passing:
        if passing not in labels:
            raise ValidationError({"passing": f"No row is labelled {quote(passing)}. The first is {quote(labels[0])}."})
        return [label == passing for label in labels]
    if odd := next((label for label in labels if label not in WORDS), None):
        raise ValidationError({"passing": f"A row is labelled {quote(odd)}. Say which label means a pass."})
    return [WORDS[label] for label in labels]
