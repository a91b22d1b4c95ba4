"""Every fenced block in the README and the docs is run: with the rest of its page, or by the test named for it here.

The Docker commands in docs/deploying.md are not fenced, and not run. That page says so.
"""

import json
import re
import runpy
import sys
from zipfile import ZipFile

import pytest

from benchmarks.provider import spoken
from evalsite.demo import sample
from tests.alerts.steps import add_channel, add_rule, checked, deliver_now
from tests.docs.conftest import Project
from tests.experiments.factories import STRONG, accepted
from tests.support.examples import ROOT, Reader, as_shown, blocks
from tests.support.pumps import eventually
from tests.support.results import new_version, scored

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]
# By page, or by page and heading. Each of these tests reads its blocks from the page.
ELSEWHERE = {
    "README.md": "tests/docs/test_checkout.py",
    "docs/api.md": "tests/api/test_reference.py",
    "docs/ci.md": "tests/client/test_docs.py",
    "docs/client.md": "tests/client/test_docs.py",
    "docs/deploying.md": "tests/evalsite/test_settings.py",
    "docs/reliability.md": "tests/benchmarks/test_drill.py",
    ("docs/contributing.md", "Dependencies and migrations"): "tests/docs/test_checkout.py",
}
DIAGRAMS = {"docs/architecture.md": 1}
HERE = set()
APP = """
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider, export

tracing = TracerProvider()
tracing.add_span_processor(export.SimpleSpanProcessor(OTLPSpanExporter()))
tracing.get_tracer("app").start_span("chat").end()
"""


def runs(page, heading):
    """Takes the blocks under that heading out of the page's own run, and gives the test each as `code`."""
    HERE.add((page, heading))
    found = [one for one in blocks(page) if one.section == heading]
    return pytest.mark.parametrize("code", [one.code for one in found] or [None], ids=lambda code: heading)


def assert_scored(experiment):
    assert experiment["status"] == "completed"
    for column in experiment["columns"]:
        assert column["passed"] + column["failed"], column
        assert [one["name"] for one in column["scorers"] if one["mean_score"] is None] == []


@pytest.mark.parametrize(("place", "test"), ELSEWHERE.items())
def test_what_is_left_to_another_test_is_read_by_it(place, test):
    assert f'examples("{place if isinstance(place, str) else place[0]}"' in (ROOT / test).read_text()


@runs("docs/agents.md", "As a column")
def test_what_a_service_is_sent(code, team, receiver):
    receiver.replies = [(200, {}, b'{"output": "On its way."}')]
    team.post("/services", {"name": "ours", "url": receiver.url})
    team.run({"dataset": "orders", "columns": [{"service": "ours", "inputs": ["question"]}], "baseline": None})
    assert receiver.bodies == [json.loads(code)]


@runs("docs/agents.md", "API")
def test_the_agent_answers(code, team):
    name = team.post("/agents", json.loads(code))["name"]
    spec = {"dataset": "orders", "columns": [{"agent": name}], "scorers": [{"eval": "polite-tone"}], "baseline": None}
    assert_scored(team.run(spec))


@runs("docs/alerts.md", "Channels")
def test_what_a_webhook_is_sent(code, admin, editor, receiver, settings):
    settings.PUBLIC_URL = "https://evals.example.com"
    add_channel(admin, receiver.url)
    scored(new_version(editor), "PPFFF" * 5)
    add_rule(editor, channels=["hook"])
    checked()
    deliver_now()
    [sent], shown = receiver.bodies, json.loads(code)
    assert re.sub(r"\d", "0", sent.pop("timestamp")) == re.sub(r"\d", "0", shown.pop("timestamp"))
    assert as_shown(sent, shown) == shown


@runs("docs/contributing.md", "Endpoints")
def test_the_endpoint_is_a_real_one(code):
    assert code in (ROOT / "providers/api.py").read_text()


@runs("docs/evals.md", "Steps")
def test_the_graph_routes(code, team):
    tried = [team.post("/scorers/try", {"graph": json.loads(code), "output": one}) for one in ("A refund?", "Hello")]
    assert [one["verdict"] for one in tried] == ["failed", "skipped"]


@runs("docs/evals.md", "Python")
def test_the_python_step_limits_the_length(code, team):
    scorer = {"check": "python", "code": code}
    tried = [team.post("/scorers/try", {"scorer": scorer, "output": "a" * size}) for size in (200, 201)]
    assert [one["verdict"] for one in tried] == ["passed", "failed"]


@runs("docs/importing.md", "A zip with audio and images")
def test_the_zip_is_imported_with_its_clips(code, team, tmp_path):
    (table, *clips), lines = zip(*(line.split(maxsplit=1) for line in code.splitlines()), strict=True)
    with ZipFile(tmp_path / "calls.zip", "w") as archive:
        archive.writestr(table, "\n".join(lines))
        for clip in clips:
            archive.writestr(clip, spoken(clip, "strong"))
    file = ("calls.zip", (tmp_path / "calls.zip").read_bytes())
    accepted(team.api.post("/datasets/import", data={"name": "zipped"}, files={"file": file}))
    rows = team.api.get("/datasets/zipped/rows").json()["results"]
    assert [row["inputs"]["clip"].startswith("media:") for row in rows] == [True, True]


@runs("docs/playground.md", "API")
def test_the_playground_answers(code, team):
    assert team.post("/playground/answer", json.loads(code))["text"] == "A: The answer is 5."


def requests_in(answers):
    return [json.loads(line)["request"] for line in answers.read_text().splitlines()]


@runs("docs/providers.md", "The sample's recorded answers")
def test_the_sample_is_recorded_again(code, mock, monkeypatch, tmp_path):
    """tests/providers/real/test_speech.py runs the first line."""
    _, line = code.splitlines()
    *python, module, _ = line.split()
    recorded = requests_in(sample.ANSWERS)
    monkeypatch.setattr(sample, "ANSWERS", tmp_path / "answers.jsonl")
    monkeypatch.setattr(sys, "argv", [module, mock.url])
    monkeypatch.setattr("django.setup", lambda: None)
    runpy.run_module(module, run_name="__main__")
    assert (python, requests_in(sample.ANSWERS)) == (["python", "-m"], recorded)


@runs("docs/scorers.md", "Scorers")
def test_a_list_of_scorers(code, team):
    assert_scored(team.run({"dataset": "qa", "columns": [STRONG], "scorers": json.loads(code), "limit": 2}))


@runs("docs/scorers.md", "Speech and images")
def test_speech_is_transcribed_back(code, team):
    speaker = STRONG | {"instructions": "{{question}}"}
    assert_scored(team.run({"type": "tts", "dataset": "orders", "columns": [speaker], "scorers": [json.loads(code)]}))


@runs("docs/scorers.md", "Tool calls")
def test_a_chat_file_with_tools_runs_as_it_is(code, team):
    assert team.run(json.loads(code))["columns"][0]["pass_rate"] == 1


@runs("docs/scorers.md", "Options of every scorer")
def test_a_mapped_scorer(code, team):
    assert_passes_order_seven(code, team)


@runs("docs/scorers.md", "The judge")
def test_a_judge_with_a_rubric(code, team):
    assert_passes_order_seven(code, team)


def assert_passes_order_seven(scorer, team):
    outputs = [{"item_position": 0, "output": "Order 7 has left."}]
    made = team.post("/experiments/ingest", {"dataset": "orders", "outputs": outputs, "scorers": [json.loads(scorer)]})
    assert team.ended(made)["columns"][0]["pass_rate"] == 1


@runs("docs/traces.md", "Sending")
def test_opentelemetry_is_set_up_by_the_two_variables(code, team, tmp_path):
    reader = Reader(tmp_path, **team.variables)
    reader.write("app.py", APP)
    ran = reader.run(f"{code}python app.py")
    assert (ran.returncode, ran.stdout) == (0, "")
    eventually(lambda: team.api.get("/traces").json()["results"], 10)


# Last, so that every `runs` above has taken its blocks.
def left_of(path):
    taken = HERE | ELSEWHERE.keys()
    return [one for one in list(blocks(path))[DIAGRAMS.get(path, 0) :] if not taken & {path, (path, one.section)}]


@pytest.mark.parametrize("path", list(filter(left_of, PAGES)))
def test_the_rest_of_a_page_runs_as_it_is_written(path, team, models, server, tmp_path):
    left = left_of(path)
    project = Project(server) if path == "docs/providers.md" else team  # that page adds the provider itself
    for blank, value in {"EXPERIMENT_ID": team.evidence, "http://localhost:11434/v1": models.url}.items():
        left = [one._replace(code=one.code.replace(blank, value)) for one in left]
    assert not [one.where for one in left if "://" in one.code.replace(models.url, "")], "Use $EVALSITE_URL."
    assert not [one.where for one in left if one.title], "Nothing would use this file."
    earlier = {one["id"] for one in project.api.get("/experiments").json()["results"]}
    reader = Reader(tmp_path, CURL_HOME=str(tmp_path), **project.variables)
    reader.write(".curlrc", "fail-with-body\nno-progress-meter\n")

    reader.follow(left)

    for made in project.api.get("/experiments").json()["results"]:
        if made["id"] not in earlier:
            assert_scored(project.ended(made))
