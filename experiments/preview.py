"""What a run would send and cost, before anything is sent or saved."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from accounts.models import Project
from datasets.models import Dataset, Row, Table
from experiments.columns import answerer_of
from experiments.columns.base import Sent
from experiments.fitting import require_fit
from experiments.forecast import Forecast, mean_tokens
from experiments.models import Column, Scorer
from experiments.naming import experiment_name
from experiments.resolving import resolve_run
from experiments.spec import Spec
from providers.chat import Chat

SAMPLE_ROWS = 50


@dataclass
class Preview:
    name: str  # the one that it gets if none is typed
    rows: int
    columns: list[Column]
    scorers: list[Scorer]
    requests: list[Chat | Sent]  # each column's, for the first row
    forecast: Forecast


def preview(project: Project, data: Any) -> Preview:
    """Refuses a bad spec as a launch would, apart from the checks that read every row."""
    spec = Spec.read(data)
    dataset = Dataset.find(project, spec.dataset, "dataset")
    table = dataset.snapshot(spec.dataset_version, "dataset_version") if spec.dataset_version else dataset
    _, columns, scorers, agreement, rows = resolve_run(project, spec, table)
    sample = list(table.rows[: min(rows, SAMPLE_ROWS)])
    require_fit(columns, table, [(at, row.values) for at, row in enumerate(sample) if not row.erased_at])
    if spec.spending_cap:
        require_prices(columns, scorers, agreement, table)
    forecast = forecast_run(columns, scorers, table, sample, rows * spec.repetitions)
    forecast.add_agreement(agreement, columns, rows)
    requests = [answerer_of(column, table).request(sample[0].values) for column in columns]
    return Preview(experiment_name(dataset.name, columns, timezone.now()), rows, columns, scorers, requests, forecast)


def require_prices(asked: Sequence[Column], scorers: Sequence[Scorer], agreement: dict[str, Any], table: Table) -> None:
    """A spending cap counts only the calls that have a price. `asked` are the columns that a run or rerun may call."""
    forecast = forecast_run(asked, [], table, list(table.rows[:1]), 1)
    forecast.add_scoring(Column(), scorers, 1, 0)  # whichever column a judge scores, it has a price or it has none
    forecast.add_agreement(agreement, asked, 1)
    if forecast.unpriced:
        message = f"A cap needs prices, and {', '.join(forecast.unpriced)} has none. An admin can enter a model's."
        raise ValidationError({"spending_cap": message})


def forecast_run(
    columns: Sequence[Column], scorers: Sequence[Scorer], table: Table, sample: Sequence[Row], cells_each: int
) -> Forecast:
    forecast = Forecast()
    for column in columns:
        answerer_of(column, table).foresee(forecast, [row.values for row in sample], cells_each)
        forecast.add_scoring(column, scorers, cells_each, request_tokens(column, table, sample))
    return forecast


def request_tokens(column: Column, table: Table, sample: Sequence[Row]) -> float:
    """Of what a judge is shown of the question."""
    answerer = answerer_of(column, table)
    return mean_tokens(answerer.asked(answerer.request(row.values)) for row in sample)
