"""Logs that hold no keys, prompts or outputs.

Any exception's text may quote them, as may a library's message or a request's address. So none of those is written:
an exception is its type and its frames, a library's message its opening words, and a request its route.
"""

import io
import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from smtplib import SMTPResponseException
from typing import Any

import psycopg
from django.conf import settings

OPENING = re.compile(r"\S+\.py:\d+: \w+Warning|[A-Za-z_ ]*")
PRINTED_FRAME = re.compile(r'^  File "(\S+\.py)", line (\d+), in (\S+)$', re.MULTILINE)
MAX_CAUSES = 5

logger = logging.getLogger(__name__)


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_entry(record))


class Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = _entry(record)
        lines = ["{time} {level} {logger}: {message}".format_map(entry)]
        for error in entry.get("errors", []):
            lines += [f"Traceback of {error['type']}", *(f"  {frame}" for frame in error["traceback"])]
        return "\n".join(lines)


def _entry(record: logging.LogRecord) -> dict[str, Any]:
    entry = {
        "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
        "level": record.levelname.lower(),
        "logger": record.name,
        "message": _message(record),
        "pid": record.process,
        **getattr(record, "fields", {}),
    }
    if record.exc_info and record.exc_info[1]:
        entry["errors"] = [{"type": _name(error), "traceback": _frames(error)} for error in _chain(record.exc_info[1])]
    elif printed := PRINTED_FRAME.findall(str(record.msg)):  # django-q2 puts a task's traceback into its message
        entry["errors"] = [{"type": "task", "traceback": ["{}:{} in {}".format(*frame) for frame in printed]}]
    return entry


def _message(record: logging.LogRecord) -> str:
    if record.name == "django.request":
        request: Any = getattr(record, "request", None)
        return f"{request.method} {route_of(request)} failed"
    if record.name.partition(".")[0] not in ("evalsite", *settings.INSTALLED_APPS):
        opening = OPENING.match(str(record.msg))
        return f"{opening and opening[0].strip()} ({record.filename}:{record.lineno})"
    given = record.args if isinstance(record.args, tuple) else ()
    arguments = tuple(_name(one) if isinstance(one, BaseException) else one for one in given)
    return str(record.msg) % arguments if arguments else str(record.msg)


def route_of(request: Any) -> str:
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


def _name(error: BaseException) -> str:
    """Its type, with what is said of it that cannot be anybody's data."""
    facts: list[str | None] = []
    cause = error if isinstance(error, psycopg.Error) else error.__cause__
    if isinstance(cause, psycopg.Error) and cause.sqlstate:
        facts = [type(cause).__name__, cause.diag.table_name, cause.diag.column_name, cause.diag.constraint_name]
    elif isinstance(cause, psycopg.OperationalError):  # no statement's error: the connection's
        facts = [" ".join(str(cause).split())]
    elif isinstance(error, SMTPResponseException):
        facts = [str(error.smtp_code)]
    elif isinstance(error, OSError):
        facts = [error.strerror, error.filename and str(error.filename)]
    elif isinstance(error, ImportError | AttributeError | NameError):
        facts = [error.name]
    elif hasattr(error, "operation_name") and hasattr(error, "response"):  # S3's, whose library is an extra
        facts = [error.operation_name, error.response.get("Error", {}).get("Code")]
    known = ", ".join(filter(None, facts))
    return f"{type(error).__name__} ({known})" if known else type(error).__name__


def _frames(error: BaseException) -> list[str]:
    frames = traceback.walk_tb(error.__traceback__)
    return [f"{frame.f_code.co_filename}:{line} in {frame.f_code.co_name}" for frame, line in frames]


def _chain(error: BaseException) -> list[BaseException]:
    chain = [error]
    while len(chain) < MAX_CAUSES:
        last = chain[-1]
        cause = last.exceptions[0] if isinstance(last, BaseExceptionGroup) else last.__cause__ or last.__context__
        if cause is None:
            break
        chain.append(cause)
    return chain


class _PrintedCrashes(io.TextIOBase):
    """multiprocessing prints a child's crash with no hook to replace, but while it is being handled."""

    last: BaseException | None = None

    def write(self, text: str) -> int:
        if (error := sys.exception()) and error is not self.last:
            self.last = error
            _crashed(error)
        return len(text)


def log_crashes() -> None:
    """Send through the log what Python would print for itself."""
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, frames: _crashed(error)
    sys.unraisablehook = lambda crash: _crashed(crash.exc_value)
    threading.excepthook = lambda crash: _crashed(crash.exc_value)
    sys.stderr = _PrintedCrashes()


def _crashed(error: BaseException | None) -> None:
    logger.critical("An exception was not caught", exc_info=error)
