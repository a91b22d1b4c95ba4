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
from experiments.resolving import (
    base_key,
    require_scorable,
    resolve_agreement,
    resolve_columns,
    resolve_scorers,
)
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
    base = base_key(spec, dataset)
    columns = resolve_columns(project, spec.type, spec.columns, dataset, base)
    scorers = resolve_scorers(project, spec, dataset, base)
    require_scorable(columns, scorers, dataset)
    rows = rows_to_run(dataset, spec.limit)
    sample = list(dataset.rows[: min(rows, SAMPLE_ROWS)])
    require_fit(columns, dataset, [(at, row.values) for at, row in enumerate(sample) if not row.erased_at])
    forecast = forecast_run(columns, scorers, dataset, sample, rows * spec.repetitions)
    forecast.add_agreement(resolve_agreement(project, spec), columns, rows)
    if spec.spending_cap:
        forecast.require_prices()
    requests = [answerer_of(column, dataset).request(sample[0].values) for column in columns]
    return Preview(experiment_name(dataset.name, columns, timezone.now()), rows, columns, scorers, requests, forecast)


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


def rows_to_run(table: Table, limit: int | None) -> int:
    if not table.row_count:
        raise ValidationError({"dataset": "The dataset has no rows."})
    return min(table.row_count, limit or table.row_count)
