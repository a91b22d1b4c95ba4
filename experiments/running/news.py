"""A run's end, in words for those who were not watching."""

from experiments.comparison.verdict import verdicts_of
from experiments.models import Experiment, Revision
from history.news import News, tell
from jobs.models import Job

MOST_COLUMNS = 8


def news_of(revision: Revision, job: Job) -> News:
    experiment, verdicts = revision.experiment, verdicts_of(revision)
    # A provider's error may quote a row, which must neither leave the portal nor outlive its erasure.
    lines = ["No cell was answered. Its page says why." if job.error else job.stop_reason]
    for place, column in enumerate(revision.columns[:MOST_COLUMNS]):
        tally = revision.tally(column)
        line = f"{column.label}: {tally.passed:,} of {tally.scored:,} passed"
        line += f", {tally.left_out:,} not scored." if tally.left_out else "."
        if verdicts:
            reading = verdicts[place].reading
            line += f" {reading.mark.label}: {reading.headline}. {reading.sentence}"
        lines.append(line)
    if (more := len(revision.columns) - MOST_COLUMNS) > 0:
        lines.append(f"And {more} more.")
    return _news(experiment, job, "\n".join(filter(None, lines)))


def tell_of_breakdown(job: Job) -> None:
    """It reads no tally or verdict, as those may be what broke."""
    tell(_news(Experiment.objects.get(revisions__job=job), job, job.error))


def _news(experiment: Experiment, job: Job, text: str) -> News:
    return News(
        experiment.project_id,
        "experiment.finished",
        f"Experiment {job.ending}: {experiment.name}",
        text,
        experiment.get_absolute_url(),
        {"experiment": str(experiment.pk), "status": job.ending},
    )
