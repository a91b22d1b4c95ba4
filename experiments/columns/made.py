from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from experiments.running.cells import Draft
from history.storable import storable
from media.store import Written
from providers.chat import Reply
from traces.spans import SentSpan


@dataclass(slots=True)
class Made:
    """What a column made of a row: a cell, and what is stored in the same transaction."""

    cell: Draft
    file: Written | None = None
    spans: Sequence[SentSpan] = ()
    salvage: Callable[[], None] | None = None  # takes what an unfinished answer has spent and traced

    def take(self, reply: Reply) -> None:
        cell = self.cell
        self.say(reply.text, reply.tool_calls, {"finish_reason": reply.finish_reason, "reasoning": reply.reasoning})
        cell.cost, cell.latency_ms = reply.cost, reply.latency_ms
        cell.input_tokens, cell.output_tokens = reply.input_tokens, reply.output_tokens
        if reply.input_tokens is not None and reply.output_tokens is not None:
            cell.tokens = reply.input_tokens + reply.output_tokens

    def say(self, output: str, tool_calls: list[dict[str, Any]] | None, extras: dict[str, Any]) -> None:
        cell = self.cell
        said: list[Any] = [output, tool_calls, {name: value for name, value in extras.items() if value}]
        said, cell.repaired = storable(said)
        cell.output, cell.tool_calls, cell.extras = said
