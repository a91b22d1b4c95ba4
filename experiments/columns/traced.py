"""What agents and services share: an answer comes with a trace, and may have cost something even if it failed."""

from agents.running import Outcome
from experiments.columns.made import Made
from providers.chat import CallError


def take_spend(outcome: Outcome, made: Made) -> None:
    cell, made.spans = made.cell, outcome.spans
    cell.cost, cell.tokens = outcome.cost, outcome.tokens
    cell.input_tokens, cell.output_tokens = outcome.input_tokens, outcome.output_tokens
    cell.extras = {"agent_run_id": outcome.trace_id}


def take_outcome(outcome: Outcome, made: Made) -> None:
    take_spend(outcome, made)
    if outcome.error:
        raise CallError(outcome.error)
    cell = made.cell
    cell.latency_ms = outcome.latency_ms
    extras = {"finish_reason": outcome.finish_reason, "metadata": outcome.metadata}
    made.say(outcome.output, outcome.tool_calls, cell.extras | extras)
