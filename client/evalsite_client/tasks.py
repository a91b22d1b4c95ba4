"""Running the user's task and scoring functions over rows. Nothing here talks to the server."""

import asyncio
import contextvars
import inspect
import json
import time
import traceback
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import dataclass
from numbers import Real
from typing import Any

from evalsite_client.connection import given
from evalsite_client.encoding import to_json
from evalsite_client.shapes import Row
from evalsite_client.tracing import experiment_trace, untraced

Function = Callable[..., Any]
ARGUMENTS = ("output", "expected", "inputs", "metadata")
FAILURES = (Exception, SystemExit)  # a stray sys.exit() must not end a gate with code 0


@dataclass
class Answer:
    """What a task returns when it has more to say than its output."""

    output: Any = None
    tool_calls: list[dict[str, Any]] | None = None
    metadata: dict[str, Any] | None = None
    agent_run_id: str | None = None
    cost: float | None = None
    tokens: int | None = None

    def __post_init__(self) -> None:
        """Refused here, a mistake costs one cell. Refused by the server, it would cost the whole ingest."""
        if not (isinstance(self.metadata, dict | None) and isinstance(self.tool_calls, list | None)):
            raise TypeError("An Answer's metadata is a dict, and its tool_calls a list.")
        if (self.cost or 0) < 0 or (self.tokens or 0) < 0 or (self.tokens or 0) % 1:
            raise ValueError("An Answer's cost is not negative, and its tokens are a whole number.")


class Scorer:
    """A scoring function, which is given the arguments that it names."""

    def __init__(self, name: str, function: Function) -> None:
        self.name, self.function = name, function
        parameters = inspect.signature(function).parameters.values()
        self.arguments = [one.name for one in parameters if one.name in ARGUMENTS]
        for one in parameters:
            if one.kind is one.VAR_KEYWORD:
                self.arguments = list(ARGUMENTS)
            elif one.name not in ARGUMENTS and one.default is one.empty:
                raise TypeError(f"The scorer {name} takes “{one.name}”. A scorer may take: {', '.join(ARGUMENTS)}.")


class Runner:
    def __init__(self, task: Function, scorers: list[Scorer], inputs: Collection[str], concurrency: int) -> None:
        self.task, self.scorers, self.inputs, self.concurrency = task, scorers, inputs, concurrency
        self.threads = ThreadPoolExecutor(concurrency, "evalsite-task")

    async def run(self, rows: Iterable[Row], repetitions: int, done: Callable[[dict[str, Any]], None]) -> None:
        """Call `done` with each output, in the order in which they end."""
        waiting = ((row, repetition) for row in rows for repetition in range(repetitions))

        async def work() -> None:
            for row, repetition in waiting:
                done({"scenario_id": row["id"], "repetition": repetition} | await self._cell(row))
                await asyncio.sleep(0)  # a task that never awaits must still let Ctrl-C in

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self.concurrency):
                    group.create_task(work())
        finally:
            self.threads.shutdown(wait=False, cancel_futures=True)

    async def _cell(self, row: Row) -> dict[str, Any]:
        if row["erased"]:
            return {"error": "The row has been erased."}
        inputs = deepcopy({name: value for name, value in row["inputs"].items() if name in self.inputs})
        trace: dict[str, str] = {}
        try:
            with experiment_trace(getattr(self.task, "__name__", "task")) as trace:
                result, seconds = await self._call(self.task, inputs)
            answer = result if isinstance(result, Answer) else Answer(result)
            if answer.output is None and answer.tool_calls is None:
                return trace | {"error": "The task returned None."}
            cell: dict[str, Any] = trace | json.loads(to_json(given(**vars(answer))))
        except FAILURES as error:
            return trace | {"error": _described(error), "metadata": {"traceback": _places(error)}}
        known = {"expected": row["expected"], "inputs": row["inputs"], "metadata": answer.metadata or {}}
        for scorer in self.scorers:
            arguments = {name: answer.output if name == "output" else known[name] for name in scorer.arguments}
            try:
                with untraced():
                    score = _score((await self._call(scorer.function, **arguments))[0])
            except FAILURES as error:
                cell.setdefault("score_errors", {})[scorer.name] = _described(error)
            else:
                cell.setdefault("scores", {})[scorer.name] = score
        return cell | {"latency_ms": round(seconds * 1000, 3)}

    async def _call(self, function: Function, /, *positional: Any, **named: Any) -> tuple[Any, float]:
        started = time.perf_counter()
        if inspect.iscoroutinefunction(function):
            result = function(*positional, **named)
        else:
            context, loop = contextvars.copy_context(), asyncio.get_running_loop()
            result = await loop.run_in_executor(self.threads, context.run, _blocking, function, positional, named)
        try:
            return await result if inspect.isawaitable(result) else result, time.perf_counter() - started
        except asyncio.CancelledError as error:
            if (worker := asyncio.current_task()) and worker.cancelling():
                raise
            raise RuntimeError("Something that it awaited was cancelled.") from error


def _blocking(function: Function, positional: tuple[Any, ...], named: Mapping[str, Any]) -> Any:
    try:
        return function(*positional, **named)
    except StopIteration as error:  # a Future cannot hold one, and would never end
        raise RuntimeError("StopIteration") from error


def _score(value: Any) -> float | None:
    value = value.item() if hasattr(value, "item") else value  # NumPy's bool is no number
    if value is None:
        return None
    if not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise ValueError(f"A score is True, False, a number from 0 to 1 or None, and not {value!r:.80}.")
    return float(value)


def _places(error: BaseException) -> str:
    """Where it was raised, and what called that. Lines of source are left out, as they may hold a secret."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = max((at for at, frame in enumerate(frames) if frame.filename == __file__), default=-1)
    return "\n".join(f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames[ours + 1 :][:20])


def _described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
