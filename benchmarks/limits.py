"""What it costs to refuse a request that is past a limit: `python -m benchmarks limits`."""

import gzip
import io
import json
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

import httpx
import xlsxwriter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from websockets import ConnectionClosed
from websockets.sync.client import connect

from benchmarks.servers import Site, evalsite
from benchmarks.table import Line

SECONDS, MEGABYTES = 5, 400
JSON, PROTOBUF = "application/json", "application/x-protobuf"
DEEP = "[" * 100_000 + "]" * 100_000
MB = 2**20


class Case(NamedTuple):
    name: str
    request: Callable[[], httpx.Request]
    refusal: str  # the words that name the limit
    large: bool = False  # too much to send in every run of the tests


def api(path: str, body: str | dict[str, Any]) -> httpx.Request:
    text = body if isinstance(body, str) else json.dumps(body)
    return httpx.Request("POST", f"/api/v1/{path}", content=text, headers={"Content-Type": JSON})


def upload(filename: str, content: str | bytes) -> httpx.Request:
    return httpx.Request("POST", "/api/v1/datasets/import", data={"name": "new"}, files={"file": (filename, content)})


def spans(body: bytes, content_type: str = JSON) -> httpx.Request:
    headers = {"Content-Type": content_type, "Content-Encoding": "gzip"}
    return httpx.Request("POST", "/v1/traces", content=gzip.compress(body, 1), headers=headers)


def scorer(**check: Any) -> httpx.Request:
    return api("evals", {"name": "new", "level": "span", "check": check})


def python(statement: str) -> httpx.Request:
    code = f"def evaluate(output):\n    {statement}"
    return api("scorers/try", {"scorer": {"check": "python", "code": code}, "output": "a"})


def _nested(tags: bytes, content: bytes) -> bytes:
    """`content` inside protobuf messages with these tags, the innermost first."""
    for tag in tags:
        size = bytes(len(content) >> 7 * place & 127 | 128 * (place < 3) for place in range(4))
        content = bytes([tag]) + size + content
    return content


def _shared_resource() -> bytes:
    request = ExportTraceServiceRequest()
    group = request.resource_spans.add()
    for number in range(10_000):
        group.resource.attributes.add(key=str(number))
    group.scope_spans.add().MergeFromString(b"\x12\x00" * 50_000)
    return request.SerializeToString()


def _zip_bomb() -> bytes:
    archive = zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1)
    with archive, archive.open("rows.csv", "w") as entry:
        entry.writelines([bytes(MB)] * 501)
    return content.getvalue()


def _stray_cell() -> bytes:
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "q")
        sheet.write(1_000_000, 16_000, "stray")
    return content.getvalue()


def _doubling_schema() -> dict[str, Any]:
    schema: dict[str, Any] = {}
    for _ in range(20):
        schema = {"allOf": [schema], "unevaluatedProperties": False}
    return schema


def _repeated_value() -> httpx.Request:
    asked = {"messages": [{"role": "user", "content": "{{a}}" * 10_000}], "variables": {"a": "a" * MB}}
    return api("playground/answer", asked | {"provider": "local", "model": "strong"})


CASES = [
    Case("A request of 257 MB", lambda: api("prompts", " " * 257 * MB), "256 MB", large=True),
    Case("JSON 100,000 levels deep", lambda: api("prompts", DEEP), "64 levels"),
    Case("JSON of ten million lists", lambda: api("prompts", f"[{'[],' * 10**7}0]"), "10,000,000 objects"),
    Case("A number of a million digits", lambda: api("prompts", "9" * 10**6), "4300 digits"),
    Case("A prompt that names 1 MB 10,000 times", _repeated_value, "50,000,000 characters"),
    Case("A file of 201 MB", lambda: upload("a.csv", bytes(201 * MB)), "200 MB", large=True),
    Case("A zip bomb", lambda: upload("a.zip", _zip_bomb()), "500 MB", large=True),
    Case("A workbook with a stray cell", lambda: upload("a.xlsx", _stray_cell()), "200 MB of text"),
    Case("A table of 10,000 columns", lambda: upload("a.csv", ("ab," * 9_999 + "c\n") * 3), "500 columns"),
    Case("A line of seven million cells", lambda: upload("a.csv", "q,a\n" + "ab," * 7 * 10**6), "500 columns"),
    Case("A row of a million lines", lambda: upload("a.csv", "q,a\n" + '"\n",ab,ab,ab,ab,' * 10**6), "500 columns"),
    Case("A table of over a million rows", lambda: upload("a.csv", "a\n" * (10**6 + 2)), "1,000,000 rows", large=True),
    Case("A file of ten million objects", lambda: upload("a.json", f"[{'{},' * 10**7}0]"), "10,000,000 objects"),
    Case("A row 100,000 levels deep", lambda: upload("a.jsonl", DEEP), "64 levels"),
    Case("A cell 100,000 levels deep", lambda: upload("a.csv", f"q,a:json\n1,{DEEP}"), "64 levels"),
    Case("Spans in a gzip bomb", lambda: spans(bytes(65 * MB)), "64 MB"),
    Case("Spans 100,000 levels deep", lambda: spans(DEEP.encode()), "64 levels"),
    Case("Ten million spans", lambda: spans(_nested(b"\x12\x0a", b"\x12\x00" * 10**7), PROTOBUF), "100,000 spans"),
    Case(
        "A span of ten million events",
        lambda: spans(_nested(b"\x12\x12\x0a", b"\x5a\x00" * 10**7), PROTOBUF),
        "1,000,000 events",
        large=True,
    ),
    Case("A large resource on 50,000 spans", lambda: spans(_shared_resource(), PROTOBUF), "128,000,000 characters"),
    Case("A pattern of a million characters", lambda: scorer(check="regex", pattern="a" * 10**6), "2000 characters"),
    Case("A schema that doubles 20 times", lambda: scorer(check="json_schema", schema=_doubling_schema()), "5 deep"),
    Case("A graph of 100,000 steps", lambda: api("agents", {"name": "new", "steps": [{}] * 10**5}), "20 items"),
    Case("Python that never ends", lambda: python("while True: pass"), "2 seconds", large=True),
    Case("Python that takes 8 GB", lambda: python("return [0] * 10**9"), "128 MB"),
    Case("Python that prints without end", lambda: python("while True: print('a' * 10_000)"), "1 MB", large=True),
    Case("Python that returns 10 MB", lambda: python("return 'a' * 10**7"), "100,000 characters"),
]


def main() -> Iterator[Line]:
    with evalsite() as site:
        site.call("POST", "/providers", json={"name": "local", "base_url": site.server.url})  # never called
        site.call("POST", "/scorers/try", json=json.loads(python("return True").content))  # starts the sandbox
        for case in CASES:
            request = case.request()
            yield _measure(site, case.name, case.refusal, partial(_post, site, request, request.read()))
        yield _measure(site, "A websocket message of 17 MB", "message too big", partial(_send_on_socket, site))


def _post(site: Site, request: httpx.Request, content: bytes) -> str:
    return site.api.post(site.server.url + request.url.path, content=content, headers=request.headers).text


def _send_on_socket(site: Site) -> str:
    cookie = "; ".join(f"{name}={value}" for name, value in site.pages.cookies.items())
    address = f"ws{site.server.url.removeprefix('http')}/p/benchmark/playground/answers"
    with connect(address, additional_headers={"Cookie": cookie, "Origin": site.server.url}, proxy=None) as socket:
        try:
            socket.send("a" * 17 * MB)
            return str(socket.recv())
        except ConnectionClosed as error:
            return str(error)


def _measure(site: Site, name: str, refusal: str, send: Callable[[], str]) -> Line:
    """The server's processor time, and the most that its web process grew by."""
    web = site.server.part("web")[0]
    began, before = site.cpu_seconds(), web.memory_info().rss
    with ThreadPoolExecutor(1) as thread:
        reply, peak = thread.submit(send), before
        while not reply.done():
            peak = max(peak, web.memory_info().rss)
            time.sleep(0.002)
    seconds, megabytes, named = site.cpu_seconds() - began, (peak - before) / MB, refusal in reply.result()
    result = f"{seconds:.2f} s, {megabytes:.0f} MB" + ("" if named else f", but said {reply.result()[:200]}")
    met = named and seconds < SECONDS and megabytes < MEGABYTES
    return Line(f"Refused. {name}", result, f"{SECONDS} s, {MEGABYTES} MB", met)
