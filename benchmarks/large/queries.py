"""The filters, sorts and searches of each list. Their choices come from the code that offers them."""

import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlencode

from django.contrib.admin import ModelAdmin

from analysis.periods import PERIODS
from benchmarks.traces import VOCABULARY
from datasets import selection
from datasets.models import Row
from experiments.comparison.rows import FILTERS
from experiments.comparison.slices import ways_to_slice
from experiments.grading import CellStatus
from experiments.views import detail
from monitoring.models import State
from traces.conditions import FIELDS
from traces.spans import Level

SEARCHES = [VOCABULARY[0], VOCABULARY[-1], "777 +", "zzzz"]  # in nearly every row, in a few, in a few, in none
# What nearly all traffic has. A list is slowest when nothing matches, so `is_not` asks for this and `is` for zzzz.
USUAL = {
    **{"agent": "support", "status": "ok", "run_name": "support", "span_name": "ChatCompletion", "kind": "llm"},
    **{"model": "gpt-4o-mini", "provider": "openai", "attribute": "LLM", "eval": "failed"},
}
RARE = {"status": "error", "kind": "embedding", "eval": "errored"}
UNMET = {"at_least": 10**9, "below": -1, "since": "2200-01-01", "before": "2000-01-01", "present": "", "absent": ""}


def queries(samples: dict[str, Any]) -> dict[str, list[str]]:
    """By route, with * for each parameter."""
    run, row, pair = samples["run"], samples["last_row"], samples["pair"]
    rows = [*_each("q", SEARCHES), "q=billing&column=topic", "tag=checked", *_each("show", selection.SHOWS)]
    rows += ["version=1", "version=1&q=zzzz"]
    grid = [*_each("q", SEARCHES), *_each("show", detail.SHOWS), *_each("sort", detail.SORTS)]
    compared = [f"{pair}&{query}" for query in [*_each("show", FILTERS), "by=column:topic&value=billing"]]
    results = [*_each("verdict", State.values), "version=1", "corrected=true", "cursor=older_1_1"]
    audit = ["q=zzzz", "q=large", "action=experiment", "action=nothing", "person=1", "until=2000-01-01"]
    conditions = list(_conditions(samples["eval"].name))
    traffic = ["cursor=newer", *_each("search", SEARCHES), *map(urlencode, conditions)]
    ways = ways_to_slice(run.snapshot)
    optional = {
        "audit/": audit,
        "api/audit": [*audit, _cursor(200)],
        "prompts/": ["q=7", "q=zzzz"],
        "search/": _each("q", ["nightly", "zzzz"]),
        "reviews/": ["q=zzzz"],
        "datasets/*/": rows,
        "api/datasets/*/rows": [*rows, f"cursor={row.rank}_{run.row_count}"],
        "experiments/": ["q=nightly", "q=zzzz", "archived", f"dataset={run.dataset_id}"],
        "api/experiments": [
            "limit=30",
            f"dataset={run.dataset_id}",
            "name=zzzz",
            "pinned=true",
            _cursor("2000-01-01T00:00Z"),
        ],
        "experiments/new/": [f"from={run.pk}", f"dataset={run.dataset_id}"],
        "experiments/*/": grid,
        "api/experiments/*/cells": [*_each("status", CellStatus), f"cursor=1.{max(0, run.row_count - 100)}.0"],
        "evals/*/results/": results,
        "api/evals/*/results": results,
        **dict.fromkeys(["evals/*/analysis/", "api/evals/*/analysis"], _each("period", PERIODS)),
        **dict.fromkeys(["traces/", "traces/spans/", "traces/conversations/"], traffic),
        "api/traces": [
            urlencode({"level": level} | query)
            for level in Level.values
            for query in ({}, {"cursor": "newer"}, {"conditions": json.dumps(conditions[:1])})
        ],
    }
    required = {
        "api/prompts/*/diff": ["before=1"],
        "api/evals/*/diff": ["before=1&after=1"],
        "api/agents/*/diff": ["before=1&after=1"],
        "api/evals/*/disagreements": [f"source=dataset-{samples['exams']}"],
        "api/experiments/*/verdicts": [f"baseline={run.baseline_id or run.pk}"],
        "api/datasets/*/changes": ["before=1"],
        "datasets/*/versions/changes/": ["before=1"],
        "traces/add/": [f"cells={samples['cells']}"],
        "experiments/compare/": [pair, f"runs={run.pk}", *compared],
        "api/compare/rows": [pair, *compared],
        **dict.fromkeys(["experiments/compare/slices/", "api/compare/slices"], [f"{pair}&by={way}" for way in ways]),  # noqa: RUF024
        **dict.fromkeys(["experiments/compare/rows/*/", "api/compare"], [pair]),  # noqa: RUF024
        **dict.fromkeys(["experiments/compare/pairwise/", "api/compare/pairwise"], [pair, samples["judged"]]),  # noqa: RUF024
    }
    return {route: ["", *asked] for route, asked in optional.items()} | required


def admin_queries(records: ModelAdmin[Any], samples: dict[str, Any]) -> Iterator[str]:
    """As it opens, filtered, searched, and sorted by each column that offers it."""
    yield ""
    if records.search_fields:
        yield "q=zzzz"
    if records.model is Row:
        rows = [*_each("q", SEARCHES), "tag=checked", *_each("show", selection.SHOWS), ""]
        yield from (f"dataset={samples['datasets']}&{query}" for query in rows)
    elif hasattr(records, "project_path"):
        yield f"project={samples['project']}"
    fields: dict[str, Any] = {field.name: field for field in records.opts.fields}
    for name in records.list_filter:
        if isinstance(name, str) and name in fields and fields[name].choices:
            yield from _each(f"{name}__exact", dict(fields[name].choices))
    sortable = records.list_display if records.sortable_by is None else records.sortable_by
    yield from (
        f"o={place}" for place, name in enumerate(records.list_display, 1) if name in sortable and name in fields
    )


def _conditions(scored_by: str) -> Iterator[dict[str, Any]]:
    """Each comparison of each field."""
    for name, field in FIELDS.items():
        for op in field.ops:
            value = UNMET.get(op, (USUAL if op == "is_not" else RARE).get(name, "zzzz"))
            attribute = {"is_not": "openinference.span.kind", "present": "zzzz"}.get(op, "queue.wait_ms")
            key = {"eval": scored_by, "attribute": attribute}.get(name, "")
            yield {"field": name, "key": key, "op": op, "value": value}


def _each(name: str, values: Iterable[Any]) -> list[str]:
    return [urlencode({name: value}) for value in values if value]


def _cursor(position: object) -> str:
    """As Django REST framework writes one."""
    return urlencode({"cursor": b64encode(urlencode({"p": position}).encode())})
