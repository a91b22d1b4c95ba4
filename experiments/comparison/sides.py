"""A side is a column at a revision. Its rows and cells come as one packed value each, which numpy reads in place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from django.db import connection
from django.db.models import QuerySet

from evals.reach import code_hash
from experiments.comparison.pairing import Alignment
from experiments.comparison.scenarios import EXPENSES, Array, Scenarios, cell_type
from experiments.grading import NOT_YET, CellStatus
from experiments.models import Cell, Column, Experiment, Revision, Scorer
from experiments.models.experiment import comparable_types
from experiments.scope import scope
from history.packing import packed


@dataclass(frozen=True)
class Side:
    column: Column
    revision: Revision

    @classmethod
    def at(cls, column: Column, number: int | None = None) -> Self | None:
        """The column in the revision of that number, or in the last one that has it."""
        revisions = column.experiment.revisions.select_related("job").filter(number__gte=column.valid_from)
        if column.valid_to:
            revisions = revisions.filter(number__lt=column.valid_to)
        revision = (revisions.filter(number=number) if number else revisions).first()
        return cls(column, revision) if revision else None

    @property
    def experiment(self) -> Experiment:
        return self.revision.experiment

    @property
    def cells(self) -> QuerySet[Cell]:
        """By number, so that a rerun that starts meanwhile changes nothing."""
        return Cell.objects.at(self.revision.number).filter(column=self.column)

    @property
    def stopped_early(self) -> bool:
        return self.revision.stopped_early

    @property
    def lost(self) -> int:
        """How many cells errored, never came, or lack a pass or a fail because a scorer errored."""
        tally = self.revision.tally(self.column)
        unjudged = min(tally.unscored, sum(scorer.errored for scorer in tally.scorers))
        return tally.errored + unjudged + (0 if self.stopped_early else tally.missing)


def rewritten(baseline: Side, candidate: Side) -> set[str]:
    """The fingerprints of the users' own scoring functions whose code is known to differ between the sides."""
    old, new = (
        {scorer.fingerprint: known for scorer in side.revision.scorers if (known := code_hash(scorer.graph))}
        for side in (baseline, candidate)
    )
    return {fingerprint for fingerprint in old.keys() & new.keys() if old[fingerprint] != new[fingerprint]}


class SharedScorers:
    """The scorers that both sides ran alike: only these take part."""

    def __init__(self, baseline: Side, candidate: Side) -> None:
        self.sides = baseline, candidate
        old, new = ({scorer.fingerprint for scorer in side.revision.scorers} for side in self.sides)
        self.same_type = baseline.column.type in comparable_types(candidate.column.type)
        both = (old & new) - rewritten(baseline, candidate)
        every = [*candidate.revision.scorers, *baseline.revision.scorers] if self.same_type else []
        self.fingerprints = list(dict.fromkeys(scorer.fingerprint for scorer in every if scorer.fingerprint in both))
        self.left_out = list(dict.fromkeys(scorer.name for scorer in every if scorer.fingerprint not in both))
        required = {scorer.fingerprint for scorer in every if scorer.required} & both
        self.required = [fingerprint in required or not required for fingerprint in self.fingerprints]

    def indexes(self, side: Side) -> list[int]:
        own = [scorer.fingerprint for scorer in side.revision.scorers]
        return [own.index(fingerprint) for fingerprint in self.fingerprints]

    def of(self, side: Side) -> list[Scorer]:
        return [side.revision.scorers[index] for index in self.indexes(side)]

    def fold(self, side: Side, cells: Array, rows: int) -> Scenarios:
        even = min(one.experiment.repetitions for one in self.sides)
        repetitions = side.experiment.repetitions
        # A rescored baseline has no answer to the rows that came after its source, and no rerun could give it one.
        sampled = side.stopped_early or (side == self.sides[0] and side.experiment.copy_of_id is not None)
        return Scenarios.of(cells, rows, repetitions, required=self.required, even=even, sampled=sampled)


def read_rows(experiment: Experiment) -> Array:
    """The rows in scope, by position."""
    return scope(experiment.snapshot, experiment.row_count).records


def align(baseline: Experiment, candidate: Experiment) -> Alignment:
    return Alignment(read_rows(baseline), read_rows(candidate))


def read_cells(cells: QuerySet[Cell], scorers: Sequence[int]) -> Array:
    """A call that failed has no verdicts, and its cost and latency are not those of an answer."""
    answered = f"CASE status WHEN '{CellStatus.ERRORED}' THEN NULL ELSE {{}} END"
    letters = [f"textsend(rpad(substr(verdicts, {index + 1}, 1), 1, '{NOT_YET}'))" for index in scorers]
    parts = [
        'int4send("position") || int2send(repetition)',
        f"boolsend(status <> '{CellStatus.ERRORED}')",
        "textsend(rpad(overruled, 1))",
        *(_float(answered.format(name)) for name in EXPENSES),
        *letters,
        *(_float(f"scores[{index + 1}]") for index in scorers),
    ]
    values = cells.values("position", "repetition", "status", "overruled", *EXPENSES, "verdicts", "scores")
    return packed(" || ".join(parts), values, cell_type(len(scorers)))


def read_edits(alignment: Alignment, shared: SharedScorers) -> tuple[Array, Array]:
    """For each shared scenario: whether a field that both sides read was edited, and whether Expected was."""
    old, new = alignment.baseline["id"][alignment.positions[0]], alignment.candidate["id"][alignment.positions[1]]
    edits = np.zeros((len(old), 2), dtype=bool)
    replaced = np.flatnonzero(old != new)
    if len(replaced):
        reads = [set(side.column.reads).union(*(scorer.reads for scorer in shared.of(side))) for side in shared.sides]
        keys = sorted(reads[0] & reads[1])
        fields = " OR ".join(_differs(f'"values" -> %(key{index})s') for index in range(len(keys)))
        expected = _differs("expected") if any(one.reads_expected for one in shared.of(shared.sides[1])) else "false"
        parameters = {f"key{index}": key for index, key in enumerate(keys)}
        parameters |= {"old": _array(old[replaced]), "new": _array(new[replaced])}
        with connection.cursor() as cursor:
            cursor.execute(
                f"""
                SELECT string_agg(boolsend({fields or "false"}) || boolsend({expected}), '' ORDER BY place)
                FROM unnest(%(old)s::bigint[], %(new)s::bigint[]) WITH ORDINALITY AS pair (old_id, new_id, place)
                JOIN datasets_row old ON old.id = old_id JOIN datasets_row new ON new.id = new_id
                """,
                parameters,
            )
            edits[replaced] = np.frombuffer(cursor.fetchone()[0], dtype=bool).reshape(-1, 2)
    return edits[:, 0], edits[:, 1]


def _differs(value: str) -> str:
    return f"(old.{value})::jsonb IS DISTINCT FROM (new.{value})::jsonb"


def _array(numbers: Array) -> str:
    return "{" + ",".join(map(str, numbers.tolist())) + "}"  # the driver adapts a list item by item, slowly


def _float(expression: str) -> str:
    return f"float8send(coalesce({expression}, 'NaN'::float8))"
