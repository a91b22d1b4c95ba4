"""The server's replies are plain dicts. These types name the keys that most programs read."""

from typing import Any, Literal, TypedDict


class Row(TypedDict):
    id: int
    position: int
    inputs: dict[str, Any]
    expected: Any
    tags: list[str]
    erased: bool


class Counts(TypedDict):
    passed: int
    failed: int
    errored: int
    pass_rate: float | None
    mean_score: float | None


class ScorerCounts(Counts):
    name: str
    lower_is_better: bool
    rate_name: str | None
    error_rate: float | None


class Column(Counts):
    id: str
    label: str
    total: int
    unscored: int
    missing: int
    cost: float | None
    mean_latency_ms: float | None
    errors: list[dict[str, Any]]
    scorers: list[ScorerCounts]


class Comparison(TypedDict):
    grade: Literal["improvement", "regression", "tradeoff", "tie"] | None
    refused: str | None
    incomplete: bool
    certain: bool
    sentence: str
    changed: list[str]
    scorers: list[dict[str, Any]]
    unshared_scorers: list[str]
    unsampled: int
    counts: dict[str, int]
    pass_rate: dict[str, Any]


class Verdict(Comparison):
    grounds: str
    new_failures: int
    regressions: list[dict[str, Any]]


class Experiment(TypedDict):
    id: str
    name: str
    url: str
    type: str
    status: Literal["pending", "running", "completed", "stopped", "failed"]
    progress: dict[str, int]
    waiting: str | None
    error: str | None
    stop_reason: str | None
    stopped_early: bool
    dataset: str
    dataset_id: str
    dataset_version: int
    system_version_label: str | None
    baseline: str | None
    pinned: bool
    scorers: list[dict[str, Any]]
    columns: list[Column]
    verdict: Comparison | None
