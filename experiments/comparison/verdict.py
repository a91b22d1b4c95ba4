"""The comparisons that a run gets when it completes."""

from experiments.comparison.setups import matching
from experiments.comparison.sides import Side
from experiments.comparison.stored import compare_together
from experiments.models import Comparison, Revision

Against = Comparison.Against


def record_verdict(revision: Revision, baseline: Revision | None) -> None:
    """Set each column against the baseline run, and each later column against the first."""
    families = {Against.FIRST_COLUMN: against_first_column(revision)}
    if baseline:
        families[Against.BASELINE_RUN] = against_baseline_run(revision, baseline)
    for against, pairs in families.items():
        for place, comparison in enumerate(compare_together(pairs)):
            comparison.against, comparison.place = against, place
            comparison.save()


def against_first_column(revision: Revision) -> list[tuple[Side, Side]]:
    first, *later = (Side(column, revision) for column in revision.columns)
    return [(first, side) for side in later]


def against_baseline_run(revision: Revision, baseline: Revision) -> list[tuple[Side, Side]]:
    return [(Side(matching(one, baseline.columns), baseline), Side(one, revision)) for one in revision.columns]


def verdicts_of(revision: Revision, against: Against = Against.BASELINE_RUN) -> list[Comparison]:
    """In the order of the columns. For a list of experiments, `prefetch_related("latest__comparisons")`."""
    return [comparison for comparison in revision.comparisons.all() if comparison.against == against]


def verdict_of(revision: Revision) -> Comparison | None:
    """The first column against the baseline run. After the prefetch above, it and its `as_json` make no query."""
    return next(iter(verdicts_of(revision)), None)
