"""Comparisons are worked out once for a pair of sides that have ended, and read from then on."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction

from evals.statistics import corrected
from experiments.comparison.pairing import Pairing
from experiments.comparison.setups import changes
from experiments.comparison.sides import SharedScorers, Side, align, read_cells, read_edits
from experiments.comparison.summary import Measure, Summary
from experiments.models import Comparison, Experiment


def compare(baseline: Side, candidate: Side) -> Comparison:
    """The comparison of any two sides. While either still runs, it is of the cells so far, and is not stored."""
    if known := _find(baseline, candidate):
        return known
    ended = not (baseline.revision.job.active or candidate.revision.job.active)
    comparison = work_out(baseline, candidate)
    difference, swapped = comparison.summary.difference, _find(candidate, baseline)
    if difference and swapped and swapped.summary.difference:  # swapping the sides must not shed a correction
        comparison.summary.difference = replace(difference, p=swapped.summary.difference.p)
    if ended:
        with transaction.atomic():
            if baseline.experiment.hold() and candidate.experiment.hold():
                Comparison.objects.bulk_create([comparison], ignore_conflicts=True)  # someone else may have asked too
        comparison.pk = (_find(baseline, candidate) or comparison).pk
    return comparison


def compare_together(pairs: Sequence[tuple[Side, Side]]) -> list[Comparison]:
    """Unsaved comparisons, each corrected for there being several."""
    comparisons = [work_out(*pair) for pair in pairs]
    tested = [(one.summary, one.summary.difference) for one in comparisons if one.summary.difference]
    for (summary, _), difference in zip(tested, corrected([difference for _, difference in tested]), strict=True):
        summary.difference = difference
    return comparisons


def work_out(baseline: Side, candidate: Side) -> Comparison:
    shared = SharedScorers(baseline, candidate)
    alignment = align(baseline.experiment, candidate.experiment)
    old, new = (
        shared.fold(side, read_cells(side.cells, shared.indexes(side)), side.experiment.row_count)
        for side in shared.sides
    )
    field_edited, expected_edited = read_edits(alignment, shared)
    lower_is_better = [scorer.lower_is_better for scorer in shared.of(candidate)]
    pairing = Pairing(alignment, old, new, field_edited | expected_edited, lower_is_better)
    summary = pairing.summary(
        [scorer.name for scorer in shared.of(candidate)],
        expected_edited=int(expected_edited.sum()),
        anytime_valid=baseline.stopped_early or candidate.stopped_early,
    )
    summary.changes, summary.unshared_scorers = changes(baseline, candidate), shared.left_out
    if summary.difference is None:
        _refuse(summary, shared)
    return Comparison(
        baseline_column=baseline.column,
        baseline_revision=baseline.revision,
        baseline_name=baseline.experiment.name,
        column=candidate.column,
        revision=candidate.revision,
        summary=summary,
        packed_lines=pairing.lines.tobytes(),
    )


def _refuse(summary: Summary, shared: SharedScorers) -> None:
    """Say why nothing could be paired, and show each side's own figures, with no delta."""
    if not shared.same_type:
        types = " and ".join(Experiment.Type(side.column.type).label for side in shared.sides)
        summary.refused = f"The runs are of different types, {types}, so they did not do the same task."
    elif not summary.shared:
        summary.refused = "The runs share no scenarios, so any pairing of their rows would be a guess."
    elif not shared.fingerprints:
        summary.refused = "The runs have no scorer in common, so their scores do not measure the same thing."
    elif summary.edited == summary.shared:
        summary.refused = "Every row that the runs share was edited between them."
    else:
        summary.refused = "No row has a pass or a fail on both sides."
    old, new = (side.revision.tally(side.column) for side in shared.sides)
    summary.pass_rate, summary.score = Measure(old.pass_rate, new.pass_rate), Measure(old.score.mean, new.score.mean)
    summary.cost = Measure(old.cost.mean, new.cost.mean)
    summary.latency_ms = Measure(old.latency_ms.mean, new.latency_ms.mean)


def _find(baseline: Side, candidate: Side) -> Comparison | None:
    return Comparison.objects.filter(
        baseline_column=baseline.column,
        baseline_revision=baseline.revision,
        column=candidate.column,
        revision=candidate.revision,
    ).first()
