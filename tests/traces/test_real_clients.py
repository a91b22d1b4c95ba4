"""A real server, with OpenTelemetry's own SDK and a browser."""

import gzip
import json
import os
import subprocess
import sys
import zlib

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.provider import completion
from tests.traces.sending import export, trace_id

CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
APPLICATION = """
import openai
from openinference.instrumentation import using_session

client, tracer = openai.OpenAI(api_key="unused"), provider.get_tracer("tests")
messages = [{"role": "user", "content": "Will it rain in Oslo?"}]
with using_session("chat-1"), tracer.start_as_current_span("forecast"):
    asked = client.chat.completions.create(model="gpt-4o-mini", messages=messages).choices[0].message
    messages += [asked, {"role": "tool", "tool_call_id": "c1", "content": "wet"}]
    client.chat.completions.create(model="gpt-4o-mini", messages=messages)
"""


@pytest.mark.parametrize(("encoding", "pack"), [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_a_chunked_and_packed_body_is_stored(server, encoding, pack):
    packed = pack(json.dumps(export()).encode())
    with server.api(f"chunks-{encoding}") as api:
        headers = {"Content-Type": "application/json", "Content-Encoding": encoding}
        reply = api.post(f"{server.url}/v1/traces", content=iter([packed[:9], packed[9:]]), headers=headers)
        assert (reply.request.headers["Transfer-Encoding"], reply.status_code) == ("chunked", 200)
        assert api.get(f"/traces/{trace_id(1)}").json()["name"] == "chat"


def test_from_the_first_pages_own_code_to_a_dataset_row(server, site, mock):
    replies = [completion("Yes, bring a coat."), completion(None, "tool_calls", tool_calls=[CALL])]
    mock.answer = lambda request: replies.pop() | {"model": "gpt-4o-mini-2024-07-18"}
    page = site.open("traces/")
    assert_accessible(page)
    environment = {
        "PATH": os.defpath,
        "OPENAI_BASE_URL": mock.url,
        "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{server.url}/v1/traces",
        "OTEL_EXPORTER_OTLP_HEADERS": "Authorization=" + site.api.headers["Authorization"].replace(" ", "%20"),
        "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
    }
    subprocess.run([sys.executable, "-c", page.inner_text("#python") + APPLICATION], env=environment, check=True)

    [run] = site.api.get("/traces").json()["results"]
    trace = site.api.get(f"/traces/{run['trace_id']}").json()
    _, first, second = trace["spans"]
    assert (trace["input"], trace["output"]) == (
        [{"role": "user", "content": "Will it rain in Oslo?"}],
        "Yes, bring a coat.",
    )
    assert (trace["input_tokens"], trace["output_tokens"], trace["conversation"]) == (80, 16, "chat-1")
    assert (first["model"], first["tool_calls"], second["input"][1]["tool_calls"]) == (
        "gpt-4o-mini-2024-07-18",
        [CALL],
        [CALL],
    )

    page.get_by_role("button", name="Add condition").click()
    page.get_by_label("Field").select_option("model")
    page.get_by_label("Comparison").select_option("contains")
    page.get_by_label("Value").fill("4o")
    page.get_by_label("Value").press("Enter")
    page.wait_for_url("**value=4o")
    assert_accessible(page)
    page.get_by_role("link", name="forecast").click()
    expect(page.locator("#panel")).to_contain_text("Yes, bring a coat.")
    page.get_by_role("radio", name="Whole run").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#panel")).to_contain_text('weather({"city": "Oslo"})')
    assert_accessible(page)
    page.get_by_role("button", name="Add to dataset").click()
    page.get_by_label("Dataset", exact=True).fill("weather")
    page.get_by_role("button", name="Add 1 row").click()
    expect(page.get_by_role("status").first).to_contain_text("Added 1 row to weather")
    page.get_by_role("link", name="Conversation of 1 run").click()
    expect(page.locator(".chat")).to_contain_text("Yes, bring a coat.")
    assert_accessible(page)
