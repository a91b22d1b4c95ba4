import csv
import json

import pytest
from playwright.sync_api import expect

from evalsite.demo import project as demo
from evalsite.demo import sample, traffic
from prompts.templating import compile_messages
from providers.chat import Chat

ROWS = list(csv.DictReader(sample.TICKETS.read_text().splitlines()))
ANSWERS = {each["request"]: each["reply"]["text"] for each in map(json.loads, sample.ANSWERS.read_text().splitlines())}
VERDICT = r"(\d+ regressed, \d+ improved)"


def expected_verdict():
    """Worked out from the files, without the engine. A KeyError means that the sample needs recording again."""
    before, after = (
        [
            ANSWERS[Chat(sample.MODEL, compile_messages(messages, row), sample.PARAMS).fingerprint].strip()
            == row["order_number"]
            for row in ROWS
        ]
        for messages in sample.VERSIONS.values()
    )
    moves = [new - old for old, new in zip(before, after, strict=True)]
    return f"{moves.count(-1)} regressed, {moves.count(1)} improved"


def test_the_demo_prints_its_verdict_links_to_it_and_loads_once(own_server, page):
    own_server.start("--demo")
    assert own_server.printed(VERDICT) == expected_verdict()
    page.goto(own_server.printed(r"one-time link: (\S+)"))
    expect(page.get_by_role("heading", level=1)).to_contain_text("v2")
    expect(page.get_by_text("Recorded answers", exact=True).first).to_be_visible()
    own_server.stop()
    assert own_server.start("--demo").printed(VERDICT) == expected_verdict()
    with own_server.api(demo.PROJECT) as api:
        counts = [len(api.get(path).json()["results"]) for path in ("/experiments", "/prompts", "/providers")]
        queue, [rule] = (api.get(path).json()["results"] for path in ("/grading", "/alerts/rules"))
        reviews = [review["status"] for review in api.get("/reviews").json()["results"]]
        analysis, trust = (api.get(f"/evals/{traffic.EVAL}/{tab}").json() for tab in ("analysis", "trust"))
    assert counts == [2, 1, 1]
    assert (rule["status"], sorted(reviews)) == ("firing", ["pending", "promoted"])
    assert 0 < len(queue) < 10
    assert analysis["comparison"]["targets"] > 50
    assert [one["title"] for one in trust["evidence"]] == [f"{traffic.LABELLED} v1"]


@pytest.mark.slow
def test_a_start_that_was_killed_is_picked_up(own_server):
    own_server.start("--demo").process.kill()  # the sample begins to load as soon as the address is printed
    own_server.process.wait()
    own_server.port = 0
    assert own_server.start("--demo").printed(VERDICT) == expected_verdict()
