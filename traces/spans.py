"""Spans as plain data: as they are sent, and as much of one as it takes to sum up its run."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from secrets import token_hex
from typing import Any, NamedTuple

from django.db import models

TRACE_ID = re.compile("(?!0{32})[0-9a-fA-F]{32}")

# A trial is the run behind an experiment's cell. Its trace id says so, so that each of its spans is known for one,
# whoever sends it and whichever arrives first.
TRIAL = "e7a15173e57a"
CLIENT_TRIAL = "e7a15173c11e"  # made by the user's own code, and maybe never ingested, so retention applies
CLIENT_PARENT = f"{CLIENT_TRIAL}0000"  # a client can choose a trace's id only by making up a parent


def trace_id(agent_run_id: Any) -> str:
    """The trace that an output's `agent_run_id` names, if it can name one. Some write it as a UUID."""
    digits = str(agent_run_id).replace("-", "").removeprefix("0x").lower()
    return digits if TRACE_ID.fullmatch(digits) else ""


def trial_id() -> str:
    return TRIAL + token_hex(10)


def is_trial(trace_id: str) -> bool:
    return trace_id.lower().startswith((TRIAL, CLIENT_TRIAL))


class Level(models.TextChoices):
    SPAN = "span"
    RUN = "run"
    CONVERSATION = "conversation"


class Kind(models.TextChoices):
    LLM = "llm", "Model call"
    TOOL = "tool"
    AGENT = "agent"
    CHAIN = "chain"
    RETRIEVER = "retriever"
    RERANKER = "reranker"
    EMBEDDING = "embedding"
    GUARDRAIL = "guardrail"
    EVALUATOR = "evaluator"
    PROMPT = "prompt"
    DECISION = "decision"
    OTHER = "other"


@dataclass(slots=True)
class SentSpan:
    """Ids are hex. `attributes` follow any of the conventions, and include those of the span's resource."""

    trace_id: str
    span_id: str
    parent_id: str
    name: str
    started_at: datetime
    ended_at: datetime
    attributes: dict[str, Any]
    failed: bool = False
    error: str = ""
    events: list[dict[str, Any]] = field(default_factory=list)  # each has a name, a time (`at`) and attributes
    links: list[dict[str, str]] = field(default_factory=list)  # each has a trace_id and a span_id


class Outline(NamedTuple):
    """The light fields of a stored span."""

    id: int
    span_id: str
    parent_id: str
    name: str
    kind: str
    agent: str
    service: str
    user: str
    session: str
    started_at: datetime
    ended_at: datetime
    errors: int
    input_tokens: int | None
    output_tokens: int | None
    tokens: int | None
    cost: float | None
    input_preview: str
    output_preview: str
    response_id: str
