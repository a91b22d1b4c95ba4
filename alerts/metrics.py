"""What a rule can watch, and how its figures read."""

from typing import NamedTuple

from django.db import models


class Metric(models.TextChoices):
    PASS_RATE = "pass_rate", "Pass rate"
    SCORE = "score", "Mean score"
    ERROR_RATE = "error_rate", "Error rate"
    SPEND = "spend"

    def way(self, lower_is_better: bool) -> str:
        """The side of the threshold on which a rule fires."""
        return "below" if self is Metric.PASS_RATE or (self is Metric.SCORE and not lower_is_better) else "above"

    @property
    def is_rate(self) -> bool:
        return self in (Metric.PASS_RATE, Metric.ERROR_RATE)

    def show(self, value: float) -> str:
        if self.is_rate:
            return f"{value * 100:.4g}%"
        if self is Metric.SCORE:
            return f"{value:.3g}"
        return f"${value:,.2f}" if value >= 0.1 or not value else f"${value:.6f}".rstrip("0")


class Reading(NamedTuple):
    value: float | None
    sample: int
    left_out: int = 0  # errors, of a pass rate or a score; results of unknown cost, of spend


def breaches(metric: Metric, way: str, threshold: float, min_sample: int, reading: Reading) -> bool | None:
    """None when too few results say either. Silence is no recovery, except that less traffic does cost less."""
    if reading.value is None:
        return None
    value = round(reading.value, 9)  # the mean of many scores of 0.7 is not below 0.7
    beyond = value < threshold if way == "below" else value > threshold
    if reading.sample < min_sample and (beyond or metric is not Metric.SPEND):
        return None
    return beyond


def span_of(minutes: int) -> str:
    """As it reads after "the last"."""
    size, unit = next(one for one in ((1440, "day"), (60, "hour"), (1, "minute")) if minutes % one[0] == 0)
    return unit if minutes == size else f"{minutes // size} {unit}s"
