from typing import Any

from datasets.models import Origin
from datasets.values import answer_in
from experiments.models import Experiment

DERIVED_WEIGHT = 0.6


def derived_from(experiment: Experiment, author: str) -> Origin:
    """The origin of a label that a run's answer became."""
    return Origin(
        source="derived", weight=DERIVED_WEIGHT, author=author, run=str(experiment.pk), run_name=experiment.name
    )


def label_of(output: str, tool_calls: list[dict[str, Any]] | None) -> Any:
    """An answer as a label, or None if it is blank."""
    return answer_in({"content": output} | ({"tool_calls": tool_calls} if tool_calls else {}))
