"""One run of a graph. Each step starts as soon as those that it reads have answered."""

import asyncio
from collections.abc import Coroutine, Iterable, Mapping
from secrets import token_hex
from typing import Any, TypeVar

from agents.graph import Graph, Step
from agents.running.calling import as_recalled, serve
from agents.running.line import Line
from agents.running.outcome import Outcome, note, note_spend
from agents.tools import Tool
from history.fields import as_text
from history.figures import total
from prompts.templating import Message, MissingVariableError, TooLongError, compile_messages
from providers.caller import Caller
from providers.chat import VERBATIM, CallError, Chat, Reply
from providers.formats.reading import object_of, text_of
from traces.spans import Kind, SentSpan

MAX_CALLS_IN_ROUND = 50
WHOLE = ("", "stop", "tool_calls")  # the reasons to finish that leave nothing out

T = TypeVar("T")


class Walk:
    def __init__(
        self, graph: Graph, inputs: Mapping[str, Any], caller: Caller, lines: Mapping[str, Line], outcome: Outcome
    ) -> None:
        """`outcome` is filled in as it goes, so it holds the spend so far if the walk is cancelled."""
        self._graph, self._caller, self._lines = graph, caller, lines
        self._values = {name: inputs[name] for name in graph.inputs if name in inputs}
        self._outcome = outcome
        self._ended = {step.name: asyncio.Event() for step in graph.steps}
        self._elapsed = dict.fromkeys(self._ended, 0.0)  # along the slowest way to the end of each step
        self._calls: dict[str, list[dict[str, Any]]] = {name: [] for name in self._ended}
        self._replies: list[Reply] = []

    async def run(self, agent: str, title: str, seconds: float | None = None) -> Outcome:
        outcome, steps = self._outcome, self._graph.steps
        with outcome.span(title, Kind.AGENT) as root:
            root.attributes["agent.name"] = agent
            note(root, "input", dict(self._values))
            if missing := [name for name in self._graph.inputs if name not in self._values]:
                outcome.error = str(MissingVariableError(missing[0]))
            else:
                await self._take_all(root, seconds)
            if outcome.error:
                root.failed, root.error = True, outcome.error
            else:
                outcome.output = self._values[steps[-1].name]
                note(root, "output", outcome.output)
        outcome.tool_calls = [call for calls in self._calls.values() for call in calls] or None
        if self._replies:
            self._add_up()
        return outcome

    def _add_up(self) -> None:
        outcome, replies = self._outcome, self._replies
        outcome.cost = total([reply.cost for reply in replies])
        outcome.input_tokens = total([reply.input_tokens for reply in replies])
        outcome.output_tokens = total([reply.output_tokens for reply in replies])
        outcome.tokens = total([outcome.input_tokens, outcome.output_tokens])
        outcome.latency_ms = max(self._elapsed.values())
        cut = (reply.finish_reason for reply in replies if reply.finish_reason not in WHOLE)
        outcome.finish_reason = next(cut, replies[-1].finish_reason)

    async def _take_all(self, root: SentSpan, seconds: float | None) -> None:
        try:
            async with asyncio.timeout(seconds):
                await _together(self._take(step, root) for step in self._graph.steps)
        except TimeoutError:
            self._outcome.error = self._outcome.error or f"It did not finish within {seconds:g} seconds."
            self._replies.append(Reply(""))  # what the interrupted calls cost is not known

    async def _take(self, step: Step, root: SentSpan) -> None:
        """After a failure nothing new is asked. Calls under way are awaited, as they are paid for."""
        before = [name for name in step.variables if name in self._ended]
        for name in before:
            await self._ended[name].wait()
        self._elapsed[step.name] = max((self._elapsed[name] for name in before), default=0)
        try:
            if not self._outcome.error:
                with self._outcome.span(step.name, Kind.CHAIN, root) as span:
                    self._values[step.name] = await self._converse(step, span)
                    note(span, "output", self._values[step.name])
        except (CallError, TooLongError) as error:
            self._outcome.error = self._outcome.error or f"Step “{step.name}”: {error}"
        finally:
            self._ended[step.name].set()

    async def _converse(self, step: Step, span: SentSpan) -> str:
        note(span, "input", {name: self._values[name] for name in step.variables})
        messages, tools = compile_messages(step.messages, self._values), self._graph.tools_of(step)
        params = step.params | ({"tools": [tool.definition for tool in tools.values()]} if tools else {})
        for rounds in range(step.max_rounds + 1):
            reply, calls = await self._ask(step, Chat(step.model, messages, params), span)
            if not calls:
                return reply.text
            self._calls[step.name] += calls
            if len(calls) > MAX_CALLS_IN_ROUND:
                raise CallError(f"The model made {len(calls):,} tool calls at once. The limit is {MAX_CALLS_IN_ROUND}.")
            if rounds < step.max_rounds:
                messages = [*messages, _recalled(reply, calls), *await self._use(step, calls, tools, span)]
                # A call that is required is required once, or the step could never answer.
                params = params | {"tool_choice": None}
        limit = f"{step.max_rounds} round{'s' * (step.max_rounds > 1)}"
        raise CallError(f"The model was still calling tools after its limit of {limit}.")

    async def _ask(self, step: Step, chat: Chat, parent: SentSpan) -> tuple[Reply, list[dict[str, Any]]]:
        self._go_on()
        with self._outcome.span(step.model, Kind.LLM, parent) as span:
            span.attributes |= {"llm.model_name": step.model, "gen_ai.input.messages": _parts(chat.messages)}
            if "tools" in chat.params:
                span.attributes["gen_ai.tool.definitions"] = chat.params["tools"]
            reply = await self._caller.call(step.provider, chat)
            self._replies.append(reply)
            self._elapsed[step.name] += reply.latency_ms or 0
            self._add_up()
            calls = [_whole(call) for call in reply.tool_calls or ()]
            said = {"role": "assistant", "content": reply.text, "tool_calls": calls}
            span.attributes |= {"gen_ai.output.messages": _parts([said]), "llm.finish_reason": reply.finish_reason}
            note_spend(span, reply.input_tokens, reply.output_tokens, reply.cost)
        return reply, calls

    async def _use(
        self, step: Step, calls: list[dict[str, Any]], tools: Mapping[str, Tool], parent: SentSpan
    ) -> list[Message]:
        async def use(call: dict[str, Any]) -> tuple[str, float] | CallError:
            try:
                with self._outcome.span(call["function"]["name"], Kind.TOOL, parent) as span:
                    return await serve(call, tools, self._lines, span)
            except CallError as error:
                return error

        self._go_on()
        messages, slowest = [], 0.0
        for call, served in zip(calls, await _together(map(use, calls)), strict=True):
            if isinstance(served, CallError):
                raise served
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": served[0]})
            slowest = max(slowest, served[1])
        self._elapsed[step.name] += slowest
        return messages

    def _go_on(self) -> None:
        if self._outcome.error:
            raise CallError("Stopped, as another step failed.")


async def _together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(each) for each in work]
    return [task.result() for task in tasks]


def _recalled(reply: Reply, calls: list[dict[str, Any]]) -> Message:
    said: Message = {"role": "assistant", "content": reply.text or None, "tool_calls": [*map(as_recalled, calls)]}
    return said | ({VERBATIM: reply.verbatim} if reply.verbatim else {})


def _whole(call: dict[str, Any]) -> dict[str, Any]:
    """Some servers give no id, or arguments that are not text. What else a call holds goes back as it came."""
    function = object_of(call.get("function"))
    named = {"name": text_of(function.get("name")), "arguments": as_text(function.get("arguments") or "{}")}
    return call | {"id": text_of(call.get("id")) or f"call_{token_hex(8)}", "type": "function", "function": named}


def _parts(messages: list[Message]) -> list[dict[str, Any]]:
    """As OpenTelemetry's GenAI convention has them."""
    turns = []
    for message in messages:
        content = message.get("content")
        parts: list[Any]
        if message["role"] == "tool":
            parts = [{"type": "tool_call_response", "id": message.get("tool_call_id"), "response": content}]
        else:
            parts = list(content) if isinstance(content, list) else [content] if content else []
            calls = message.get("tool_calls") or ()
            parts += [{"type": "tool_call", "id": call.get("id")} | object_of(call.get("function")) for call in calls]
        turns.append({"role": message["role"], "parts": parts})
    return turns
