"""Runs users' Python in Monty: another interpreter, in other processes, with no files, network or environment."""

import ast
import asyncio
import atexit
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import orjson
from pydantic_monty import CollectString, Monty, MontyCrashedError, MontyError, MontyRuntimeError, MontySyntaxError

SECONDS = 2
MEGABYTES = 128
MAX_DEPTH = 200
MAX_RESULT = 100_000  # characters of JSON
MAX_PRINTED = 1_000_000
PROCESSES = 4  # so that one slow function does not hold up all others

# The result leaves as JSON text, cut short inside: a small value that shares its parts can unfold into a huge one.
CALL = "\nimport json as __json\n__json.dumps({function}(**__arguments), ensure_ascii=False)[:{length}]"
TOO_SLOW = f"The code ran for more than {SECONDS} seconds."
LIMITS_HIT: dict[type[BaseException], str] = {
    TimeoutError: TOO_SLOW,
    MemoryError: f"The code used more than {MEGABYTES} MB of memory, or printed more than 1 MB.",
    RecursionError: f"The code went more than {MAX_DEPTH} calls or levels deep.",
}

_threads = ThreadPoolExecutor(PROCESSES, "sandbox")
_starting = threading.Lock()


class CodeError(ValueError):
    """The code gave no result. The message is for its author."""

    def __init__(self, message: str, printed: str = "") -> None:
        super().__init__(message)
        self.printed = printed


class Returned(NamedTuple):
    value: Any
    printed: str


def parameters_of(code: str, function: str) -> dict[str, bool]:
    """The function's parameters, each with whether it has a default. Nothing is run."""
    try:
        body = ast.parse(code).body
    except SyntaxError as error:
        raise CodeError(f"Line {error.lineno or 1}: {error.msg}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise CodeError("The code is nested too deeply to be read.") from None
    found = [node.args for node in body if isinstance(node, ast.FunctionDef) and node.name == function]
    if not found:
        raise CodeError(f"Define a function named {function}.")
    given = found[-1]
    if given.posonlyargs or given.vararg or given.kwarg:
        raise CodeError(f"Name each parameter of {function}, without *, ** or /.")
    defaults = [*[None] * (len(given.args) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    return {one.arg: bool(default) for one, default in zip(given.args + given.kwonlyargs, defaults, strict=True)}


async def call(code: str, function: str, arguments: dict[str, Any]) -> Returned:
    """Call a function that `code` defines, with JSON values in and out. No call sees what another did."""
    return await asyncio.get_running_loop().run_in_executor(_threads, _call, code, function, arguments)


def _call(code: str, function: str, arguments: dict[str, Any]) -> Returned:
    with _starting:
        pool = _pool()
    printed = CollectString(MAX_PRINTED)
    try:
        with pool.checkout(
            limits={"max_feed_duration_secs": SECONDS, "max_memory": MEGABYTES << 20, "max_recursion_depth": MAX_DEPTH},
            os_policy={"sleep": "zero"},
        ) as session:
            source = code + CALL.format(function=function, length=MAX_RESULT + 1)
            text = session.feed_run(source, inputs={"__arguments": arguments}, print_callback=printed)
    except MontyError as error:
        raise CodeError(_explain(error, code.count("\n") + 1), printed.output) from None
    if isinstance(text, str) and len(text) > MAX_RESULT:
        raise CodeError(f"The result is longer than {MAX_RESULT:,} characters.", printed.output)
    with suppress(orjson.JSONDecodeError):
        return Returned(orjson.loads(text), printed.output)
    raise CodeError("The result is not JSON, which has no NaN or infinite numbers.", printed.output)


@cache
def _pool() -> Monty:
    """Started on first use, which is after a worker has forked."""
    # By processor time where that is possible, so that a busy machine fails nobody's code.
    pool = Monty(
        max_processes=PROCESSES,
        execution_clock="cpu" if sys.platform == "linux" else "wall",
        request_timeout=SECONDS * 10,
    )
    atexit.register(pool.__exit__)
    return pool.__enter__()


def _explain(error: MontyError, lines: int) -> str:
    if isinstance(error, MontyCrashedError):
        return TOO_SLOW if error.timed_out else "The code crashed its sandbox, most likely by using too much memory."
    if not isinstance(error, MontyRuntimeError | MontySyntaxError):
        return str(error)
    cause = error.exception()
    said = LIMITS_HIT.get(type(cause)) or error.display("type-msg")[:300]
    if isinstance(cause, PermissionError | ImportError) or "is not supported in this environment" in said:
        said += ". The sandbox has no files, network or environment, and only some standard modules."
    own = [frame.line for frame in error.traceback() if frame.line <= lines]
    return f"Line {own[-1]}: {said}" if own else said
