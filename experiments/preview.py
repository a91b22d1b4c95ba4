"""What a run would send and cost, before anything is sent or saved."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from accounts.models import Project
from datasets.models import Dataset, Row, Table
from evals.reach import judges_of
from experiments.models import Column, Scorer
from experiments.naming import experiment_name
from experiments.requests import chat_for
from experiments.resolving import (
    agreement_judge,
    base_key,
    require_tools,
    resolve_agreement,
    resolve_columns,
    resolve_scorers,
)
from experiments.spec import Spec
from providers.chat import Chat
from providers.formats.reading import objects_of
from providers.models import Provider
from providers.prices import estimate

SAMPLE_ROWS = 50
CHARACTERS_PER_TOKEN = 4
ANSWER_TOKENS = 200  # assumed, unless a column's own limit is lower
JUDGE_PROMPT_TOKENS, JUDGE_ANSWER_TOKENS = 250, 80


@dataclass
class Forecast:
    calls: int = 0
    judge_calls: int = 0
    rescored: int = 0  # stored answers that are scored again
    known_cost: float = 0.0
    unpriced: list[str] = field(default_factory=list)  # the models that `known_cost` leaves out

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else self.known_cost

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"cost": self.cost}

    def add_answers(self, column: Column, count: int, input_tokens: float) -> None:
        assert column.provider
        self.calls += count
        self.price(column.provider, column.model, count, input_tokens, _answer_tokens(column))

    def add_scoring(self, column: Column, scorers: Sequence[Scorer], count: int, input_tokens: float) -> None:
        shown = JUDGE_PROMPT_TOKENS + input_tokens + _answer_tokens(column)
        for scorer in scorers:
            for judge in judges_of(scorer.graph):  # at most: a route may go round one
                for provider in Provider.objects.filter(pk=judge.provider):
                    self.judge_calls += count
                    self.price(provider, judge.model, count, shown, JUDGE_ANSWER_TOKENS)

    def add_agreement(self, rule: dict[str, Any], columns: Sequence[Column], rows: int) -> None:
        if rule.get("match") == "judge":
            provider, model = agreement_judge(rule, columns[0])
            shown = JUDGE_PROMPT_TOKENS + sum(map(_answer_tokens, columns))
            self.judge_calls += rows
            self.price(Provider.objects.get(pk=provider), model, rows, shown, JUDGE_ANSWER_TOKENS)

    def require_prices(self) -> None:
        if self.unpriced:
            message = f"A cap needs prices, and {', '.join(self.unpriced)} has none. An admin can enter one."
            raise ValidationError({"spending_cap": message})

    def price(self, provider: Provider, model: str, count: int, input_tokens: float, output_tokens: int) -> None:
        each = estimate(provider, model, round(input_tokens), output_tokens)
        if each is not None:
            self.known_cost += count * each
        elif count and model not in self.unpriced:
            self.unpriced.append(model)


@dataclass
class Preview:
    name: str  # the one that it gets if none is typed
    rows: int
    columns: list[Column]
    scorers: list[Scorer]
    requests: list[Chat]  # each column's, for the first row
    forecast: Forecast


def preview(project: Project, data: Any) -> Preview:
    """Refuses a bad spec as a launch would, apart from the checks that read every row."""
    spec = Spec.parse(data)
    dataset = Dataset.find(project, spec.dataset, "dataset")
    base = base_key(spec, dataset)
    columns = resolve_columns(project, spec.columns, dataset, base)
    scorers = resolve_scorers(project, spec, dataset, base)
    require_tools(columns, scorers, dataset)
    rows = rows_to_run(dataset, spec.limit)
    sample = list(dataset.rows[: min(rows, SAMPLE_ROWS)])
    for column in columns:
        for position, row in enumerate(sample):
            if missing := [key for key in column.asks if key not in row.values]:
                raise lacks_value(column, dataset, missing[0], position)
    forecast = forecast_run(columns, scorers, dataset, sample, rows * spec.repetitions)
    forecast.add_agreement(resolve_agreement(project, spec), columns, rows)
    if spec.spending_cap:
        forecast.require_prices()
    requests = [chat_for(column, dataset, sample[0].values) for column in columns]
    return Preview(experiment_name(dataset.name, columns, timezone.now()), rows, columns, scorers, requests, forecast)


def forecast_run(
    columns: Sequence[Column], scorers: Sequence[Scorer], table: Table, sample: Sequence[Row], cells_each: int
) -> Forecast:
    forecast = Forecast()
    for column in columns:
        tokens = request_tokens(column, table, sample)
        forecast.add_answers(column, cells_each, tokens)
        forecast.add_scoring(column, scorers, cells_each, tokens)
    return forecast


def request_tokens(column: Column, table: Table, sample: Sequence[Row]) -> float:
    sent: list[Any] = [row.values for row in sample]
    if column.provider:
        chats = (chat_for(column, table, values) for values in sent)
        sent = [[*chat.messages, *objects_of(chat.params.get("tools"))] for chat in chats]
    return mean_tokens(sent)


def mean_tokens(sent: Iterable[Any]) -> float:
    return fmean(len(json.dumps(one, ensure_ascii=False)) for one in sent) / CHARACTERS_PER_TOKEN


def rows_to_run(table: Table, limit: int | None) -> int:
    if not table.row_count:
        raise ValidationError({"dataset": "The dataset has no rows."})
    return min(table.row_count, limit or table.row_count)


def lacks_value(column: Column, table: Table, key: str, position: int) -> ValidationError:
    name = next(field["name"] for field in table.fields if field["key"] == key)
    blamed = f"columns[{column.place}].{'prompt' if column.prompt_version else 'inputs'}"
    return ValidationError({blamed: f"Row {position + 1} of the dataset has no value for {name}."})


def _answer_tokens(column: Column) -> int:
    return min(ANSWER_TOKENS, column.params.get("max_completion_tokens") or column.params.get("max_tokens") or 10**9)
