"""Sending outputs: in one request if they fit, and else in parts, so that neither side holds them all."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any
from uuid import uuid4

from evalsite_client.connection import Connection
from evalsite_client.encoding import to_json
from evalsite_client.errors import EvalsiteError, UnavailableError

PART_BYTES = 900_000  # nginx refuses a body of over 1 MB, unless it is told otherwise
INGEST = "/experiments/ingest"


def ingest(connection: Connection, spec: dict[str, Any], outputs: Iterable[Mapping[str, Any]]) -> Any:
    parts = _parts(outputs)
    first = list(islice(parts, 2))
    if len(first) == 1:
        return connection.create(INGEST, _body(spec, first[0]))
    upload, count = uuid4(), 0
    try:
        for part in chain(first, parts):
            connection.call("PUT", f"/experiments/uploads/{upload}/{count}", _body({}, part))
            count += len(part)
        return connection.create(INGEST, spec | {"upload": {"id": upload, "count": count}})
    except UnavailableError:
        raise  # the server clears the parts in time
    except Exception:
        with suppress(EvalsiteError):
            connection.call("DELETE", f"/experiments/uploads/{upload}")
        raise


def _parts(outputs: Iterable[Mapping[str, Any]]) -> Iterator[list[str]]:
    part: list[str] = []
    size = 0
    for index, output in enumerate(outputs):
        try:
            text = to_json(output)
        except (TypeError, ValueError) as error:
            raise EvalsiteError(f"outputs[{index}]: {error}") from error
        if part and size + len(text) > PART_BYTES:
            yield part
            part, size = [], 0
        part.append(text)
        size += len(text) + 1
    yield part


def _body(spec: dict[str, Any], outputs: list[str]) -> bytes:
    return (to_json(spec | {"outputs": []}).removesuffix("]}") + ",".join(outputs) + "]}").encode()
