"""Ended runs whose cells are written out by the test."""

from itertools import count
from uuid import uuid4

from django.db import transaction

from datasets.models import Dataset, Row, Snapshot
from experiments.comparison.sides import Side
from experiments.comparison.stored import compare
from experiments.grading import mean_score, status_of
from experiments.models import Cell, Column, Experiment, Revision, Scorer
from jobs.models import Job

FIELDS = [
    {"key": "q", "name": "question", "role": "input"},
    {"key": "t", "name": "topic", "role": "metadata"},
]
ERROR, MISSING, JUDGE_ERROR, SKIPPED = "error", "missing", "E", "S"
scenario_ids = count(10**9)


def dataset_of(project, rows, topic=lambda position: "general"):
    dataset = Dataset.objects.create(
        project=project, name=f"Questions {uuid4().hex[:4]}", fields=FIELDS, row_count=rows
    )
    Row.objects.bulk_create(
        Row(
            dataset=dataset,
            scenario=next(scenario_ids),
            rank=position,
            values={"q": f"Question {position}", "t": topic(position)},
            expected=f"Answer {position}",
            valid_from=1,
        )
        for position in range(rows)
    )
    return Snapshot.objects.create(dataset=dataset, number=1, fields=FIELDS, row_count=rows)


def edited(snapshot, edits):
    """The next snapshot. `edits` gives, by position, a row's new attributes, or None to remove it."""
    rows, number = list(snapshot.rows), snapshot.number + 1
    for position, changes in edits.items():
        row = rows[min(position, len(rows) - 1)]
        if position < len(rows):
            Row.objects.filter(pk=row.pk).update(valid_to=number)
        if changes is not None:
            own = {name: getattr(row, name) for name in ("dataset", "scenario", "rank", "values", "expected")}
            added = {"scenario": next(scenario_ids), "rank": position} if position >= len(rows) else {}
            Row.objects.create(**own | added | changes, valid_from=number)
    total = Row.objects.at(number).filter(dataset=snapshot.dataset).count()
    return Snapshot.objects.create(dataset=snapshot.dataset, number=number, fields=FIELDS, row_count=total)


@transaction.atomic
def run_of(snapshot, *columns, scorers=("exact",), status="completed", stopped_early=False, models=(), **more):
    """Each column has an item for each row: a cell, or a list of its repetitions.

    A cell is a score, a tuple of scores by scorer, ERROR, MISSING, or a dict of `scores` and the cell's other fields.
    """
    dataset, experiment_id, revision_id = snapshot.dataset, uuid4(), uuid4()
    columns = [[item if isinstance(item, list) else [item] for item in column] for column in columns]
    number = dataset.experiments.count() + 1
    experiment = Experiment.objects.bulk_create(
        [
            Experiment(
                **{"name": f"Run {number}"} | more,
                id=experiment_id,
                project=dataset.project,
                dataset=dataset,
                snapshot=snapshot,
                number=number,
                row_count=len(columns[0]),
                repetitions=max(map(len, columns[0])),
                concurrency=1,
                follows_latest=False,
                latest_id=revision_id,
            )
        ]
    )[0]
    job = Job.objects.create(project=dataset.project, kind="experiment", status=status, concurrency=1)
    revision = Revision.objects.create(
        id=revision_id, experiment=experiment, number=1, job=job, stopped_early=stopped_early
    )
    for place, name in enumerate(scorers):
        Scorer.objects.create(
            experiment=experiment,
            place=place,
            name=name.rstrip("?"),
            graph={"steps": [{"id": "check", "kind": "exact_match", "options": {}, "routes": []}]},
            threshold=0.5,
            required=not name.endswith("?"),
            fingerprint=name.rstrip("?"),
            reads_expected=True,
            valid_from=1,
        )
    for place, items in enumerate(columns):
        model = models[place] if models else f"model-{place}"
        column = Column.objects.create(
            experiment=experiment, kind="external", place=place, label=model, model=model, reads=["q"], valid_from=1
        )
        add_cells(Side(column, revision), dict(enumerate(items)))
    return Experiment.objects.get(pk=experiment_id).latest


def add_cells(side, items):
    rows, revision = list(side.experiment.snapshot.rows), side.revision
    required = [scorer.required for scorer in revision.scorers]
    cells = [
        Cell(
            column=side.column,
            row=rows[position],
            scenario=rows[position].scenario,
            position=position,
            repetition=repetition,
            valid_from=1,
            **_cell(one, required),
        )
        for position, repeats in items.items()
        for repetition, one in enumerate(repeats)
        if one != MISSING
    ]
    tally = revision.tally(side.column)
    for cell in Cell.objects.bulk_create(cells):
        tally.add(cell)
    revision.tallies[str(side.column.pk)] = tally.dump()
    revision.save(update_fields=["tallies"])


def _cell(given, required):
    if given == ERROR:
        return {"status": "errored", "error": "The provider answered 500.", "cost": 0.0, "latency_ms": 1.0}
    fields = given if isinstance(given, dict) else {"scores": given}
    results = fields["scores"] if isinstance(fields["scores"], tuple) else (fields["scores"],)
    verdicts = "".join(one if isinstance(one, str) else "FP"[one >= 0.5] for one in results)
    scores = [None if isinstance(one, str) else float(one) for one in results]
    graded = {"status": status_of(verdicts, required), "output": f"An answer worth {mean_score(scores) or 0:g}"}
    notes = [{"reason": ""} for _ in results]
    return graded | fields | {"verdicts": verdicts, "scores": scores, "score": mean_score(scores), "notes": notes}


def side(revision, place=0):
    return Side(revision.columns[place], revision)


def compared(baseline, candidate):
    return compare(side(baseline), side(candidate))
