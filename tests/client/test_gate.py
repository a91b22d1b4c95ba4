import json
from xml.etree import ElementTree

import pytest
from evalsite_client import Outcome
from evalsite_client.cli import markdown, tables, yaml_files
from evalsite_client.cli.main import main
from evalsite_client.text import printable
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.provider import Answer

AWKWARD = "::error::x | `a` ``b \\| <img src=x> [l](u) @all **b** ]]> \x1b[2J\ufffe\n::warning::y ###[error]"


@pytest.fixture
def command(server, key, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("EVALSITE_URL", server.url)
    monkeypatch.setenv("EVALSITE_API_KEY", key)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def run(*arguments):
        code = main(arguments)
        return code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def ingest(evalsite, sums):
    def run(wrong=0, errored=0, text="no", cost=1, **options):
        outputs = [{"item_position": at, "output": text if at < wrong else at + 1, "cost": cost} for at in range(12)]
        outputs[12 - errored :] = [{"item_position": at, "error": text} for at in range(12 - errored, 12)]
        return evalsite.ingest_experiment(sums, outputs, **options)

    return run


@pytest.mark.parametrize(
    ("run", "options", "code"),
    [
        ({}, [], 0),
        ({"wrong": 5}, [], 0),
        ({"wrong": 6}, [], 3),
        ({"wrong": 6, "cost": 0.1}, [], 3),
        ({"wrong": 3}, ["--min-pass-rate", "0.75"], 0),
        ({"wrong": 4}, ["--min-pass-rate", "0.75"], 4),
        ({"errored": 1}, [], 5),
        ({"errored": 1}, ["--max-errors", "1"], 0),
        ({"wrong": 6, "errored": 1}, ["--min-pass-rate", "1"], 3),
        ({"scorers": [{"check": "number"}]}, [], 6),
        ({}, ["--baseline", "nowhere"], 6),
        ({"wrong": 6}, ["--baseline", "none"], 2),
        ({"wrong": 6}, ["--baseline", "none", "--min-pass-rate", "0.5"], 0),
        ({"errored": 12}, ["--min-pass-rate", "0.5"], 5),
        ({"errored": 12}, ["--min-pass-rate", "0.5", "--max-errors", "12", "--min-coverage", "0"], 6),
        ({"errored": 9}, ["--max-errors", "9"], 6),
        ({"errored": 9}, ["--max-errors", "9", "--min-coverage", "0.25"], 0),
        ({}, ["--min-pass-rate", "90"], 2),
    ],
)
def test_each_failure_has_its_exit_code(evalsite, ingest, command, run, options, code):
    evalsite.pin(ingest())
    assert command("gate", ingest(**run)["id"], *options)[0] == code


def test_a_retry_does_not_pass_against_its_own_regression(evalsite, ingest):
    good, _, retry = ingest(name="good"), ingest(wrong=8), ingest(wrong=8)
    assert retry["verdict"]["grade"] == "tie"
    assert evalsite.gate(retry).outcome == Outcome.NO_BASELINE
    assert evalsite.gate(retry, baseline="good").outcome == Outcome.REGRESSION
    assert evalsite.gate(retry, baseline=retry).outcome == Outcome.NO_BASELINE
    evalsite.pin(good)
    assert not evalsite.gate(retry)


@pytest.mark.parametrize(("kept", "code"), [(3, 6), (9, 6), (10, 0)])
def test_a_run_whose_rows_were_mostly_edited_does_not_pass(evalsite, ingest, sums, kept, code):
    evalsite.pin(ingest())
    edited = [{"a": a, "expected": str(a + 1) if a < kept else "other"} for a in range(12)]
    evalsite.push_dataset(sums, edited, key="a")
    gate = evalsite.gate(ingest())
    assert gate.outcome == code
    assert gate.checks[1].detail.startswith(f"{kept} of 12 rows could be compared; it needs 80.0%.")


@pytest.mark.parametrize("limits", [(2, 12), (12, 2)])
def test_rows_that_only_one_side_ran_are_no_evidence(evalsite, sums, limits):
    old, new = (evalsite.evaluate(sums, lambda inputs: inputs["a"] + 1, limit=limit) for limit in limits)
    assert "2 of 12 rows could be compared" in repr(evalsite.gate(new, baseline=old))
    assert evalsite.gate(new, baseline=old, min_coverage=0.1)


def test_a_run_that_stopped_early_as_the_better_one_passes(evalsite, mock):
    evalsite.push_dataset("early", [{"a": a, "expected": "yes"} for a in range(1500)])
    evalsite.request("POST", "/providers", {"name": "early", "kind": "openai", "base_url": mock.url})
    evalsite.pin(evalsite.ingest_experiment("early", [{"item_position": at, "output": "no"} for at in range(1500)]))
    mock.answer = lambda asked: Answer("yes", delay=0.02)
    columns, scorers = [{"provider": "early", "model": "one"}], [{"check": "exact_match"}]
    run = evalsite.run_experiment("early", columns, scorers=scorers, early_stopping=True, concurrency=2)
    assert run["columns"][0]["passed"] < 1200
    assert (gate := evalsite.gate(run)), gate


def test_a_change_cannot_pass_by_dropping_the_scorer_that_it_breaks(evalsite, ingest):
    lenient, strict = {"check": "regex", "pattern": "."}, {"check": "number"}
    evalsite.pin(ingest(scorers=[lenient, strict]))
    assert "changed or left out: Number" in repr(evalsite.gate(ingest(wrong=12, scorers=[lenient])))
    assert evalsite.gate(ingest(scorers=[lenient, strict, {"check": "contains"}]))


def test_a_change_cannot_pass_by_loosening_a_scoring_function(evalsite, sums):
    def strict(output):
        return len(output) < 5

    def loose(output):
        return len(output) < 500

    def run(function):
        return evalsite.evaluate(sums, str, scorers=[{"check": "contains", "value": "a"}, function])

    evalsite.pin(run({"function": strict, "name": "brief"}))
    gate = evalsite.gate(run({"function": loose, "name": "brief"}))
    assert "changed or left out: brief" in repr(gate)
    assert [gate.verdicts[0][key] for key in ("changed", "unshared_scorers")] == [["scorers"], ["brief"]]
    for same in (strict, eval("lambda output: len(output) < 5")):  # the second has no source
        gate = evalsite.gate(run({"function": same, "name": "brief"}))
        assert (bool(gate), gate.verdicts[0]["changed"]) == (True, [])


def test_a_threshold_is_not_met_by_a_few_scored_cells(evalsite, sums):
    def rare(inputs):
        return True if inputs["a"] < 2 else None

    alone = evalsite.evaluate(sums, str, scorers=[rare])
    beside = evalsite.evaluate(sums, str, scorers=[lambda: True, {"function": rare, "required": False}])
    assert "2 of 12 cells have a pass or a fail" in repr(evalsite.gate(alone, baseline="none", min_pass_rate=1))
    assert "It scored only 2 of 12 cells" in repr(evalsite.gate(beside, baseline="none", min_scores={"rare": 1}))


def test_an_error_rate_is_capped_and_shown_as_that_of_the_corpus(evalsite, command):
    evalsite.push_dataset("heard", [{"n": 1, "expected": "one"}, {"n": 2, "expected": "a b c d e f g h i"}])
    outputs = [{"item_position": 0, "output": "won"}, {"item_position": 1, "output": "a b c d e f g h i"}]
    run = evalsite.ingest_experiment("heard", outputs, scorers=[{"check": "word_error_rate"}])
    gates = [evalsite.gate(run, baseline="none", max_scores={"Word error rate": cap}) for cap in (0.1, 0.09)]
    assert [gate.outcome for gate in gates] == [Outcome.PASSED, Outcome.THRESHOLD]
    assert tables.scores(run)[1:] == [["Word error rate", "10.0%"], ["Word error rate, mean of rows", "50.0%"]]


def test_a_score_that_is_better_when_higher_takes_no_cap(evalsite, ingest):
    assert "belongs in min_scores" in repr(evalsite.gate(ingest(), baseline="none", max_scores={"Exact match": 1}))


def test_missing_cells_and_broken_scorers_count_as_errors(evalsite, sums):
    partial = evalsite.ingest_experiment(sums, [{"item_position": 0, "output": "1"}])
    broken = evalsite.evaluate(sums, str, scorers=[lambda inputs: inputs["a"] / inputs["a"]])
    skipped = evalsite.evaluate(sums, str, scorers=[lambda: None])
    gates = [evalsite.gate(run, baseline="none", min_pass_rate=0) for run in (partial, broken, skipped)]
    assert [gate.checks[-1].detail for gate in gates] == [
        "11 cells missing; 0 allowed.",
        "1 cell left unscored by a scorer's error; 0 allowed.",
        "No cell passed or failed, so the run shows nothing.",
    ]


def test_a_threshold_on_a_scorer_that_did_not_run_fails(evalsite, ingest):
    assert evalsite.gate(ingest(), baseline="none", min_scores={"typo": 0}).outcome == Outcome.THRESHOLD


def test_every_column_must_pass(evalsite, sums, mock):
    evalsite.request("POST", "/providers", {"name": sums, "kind": "openai", "base_url": mock.url})
    columns = [{"provider": sums, "model": model} for model in ("one", "two")]

    def run(broken):
        mock.answer = lambda asked: str(int(asked["messages"][0]["content"]) + (asked["model"] != broken))
        return evalsite.run_experiment(sums, columns, scorers=[{"check": "number"}])

    evalsite.pin(run(None))
    assert [(one.column, one.name) for one in evalsite.gate(run("two")).checks if not one.passed] == [
        ("two", "Regression")
    ]


def test_other_peoples_text_stays_text_in_every_report(evalsite, ingest, command, tmp_path):
    evalsite.pin(ingest(name=AWKWARD))
    run = ingest(wrong=7, errored=1, text=AWKWARD, name=f"2 {AWKWARD}", system_version_label=AWKWARD)
    code, printed = command("gate", run["id"], "--markdown", "out/summary.md", "--junit", "out/junit.xml")
    assert code == 3
    assert all(line.isprintable() and not line.strip().startswith("::") for line in printed.split("\n"))
    assert "##[" not in printed

    blocks = MarkdownIt().enable("table").parse((tmp_path / "out/summary.md").read_text("utf-8"))
    pieces = [piece for block in blocks for piece in block.children or []]
    assert [piece.content for piece in pieces if piece.type == "code_inline"].count(printable(AWKWARD)) >= 8
    assert not [piece for piece in pieces if piece.type != "code_inline" and "error::" in piece.content]
    assert [piece.attrs["href"] for piece in pieces if piece.type == "link_open"] == [run["url"]]

    suite = ElementTree.parse(tmp_path / "out/junit.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")
    assert f"Expected: 1\nBaseline: 1\nThis run: {printable(AWKWARD)}" in suite.find("testcase/failure").text


def test_a_regressed_row_says_why_and_links_to_its_trace(evalsite, ingest, sums, command, tmp_path):
    evalsite.pin(ingest(scorers=[{"check": "contains"}]))
    outputs = [{"item_position": at, "output": "no", "agent_run_id": f"{at + 1:032x}"} for at in range(12)]
    run = evalsite.ingest_experiment(sums, outputs, scorers=[{"check": "contains"}])
    printed = command("gate", run["id"], "--markdown", "summary.md")[1]
    trace = f"{run['url'].partition('experiments/')[0]}traces/{1:032x}/?experiment={run['id']}"
    assert f"Why       Does not contain “1”\n│ Trace     {trace}\n" in printed
    assert "The run's page has 9 more." in printed
    assert f"[Open](<{trace}>)" in (tmp_path / "summary.md").read_text("utf-8")


def test_a_new_row_that_fails_and_a_slower_run_are_explained(evalsite, sums, command):
    def run(answers, latency):
        outputs = [{"item_position": at, "output": one, "latency_ms": latency} for at, one in enumerate(answers)]
        return evalsite.ingest_experiment(sums, outputs)

    evalsite.pin(run(range(1, 13), 100))
    evalsite.push_dataset(sums, [{"a": a, "expected": str(a + 1)} for a in (12, 13)])
    code, printed = command("gate", run([*range(1, 14), "no"], 900)["id"])
    assert code == 0
    assert "Regression: pass rate 100.0% → 100.0%; 2 new, 12 unchanged. Slower.\n1 new row did not pass." in printed


def test_long_answers_are_shown_from_where_they_differ(evalsite, sums, command):
    for name, ending in {"old": "yes", "new": "no"}.items():
        outputs = [{"item_position": 0, "output": f"{'Let me think. ' * 40}So, {ending}"}]
        evalsite.ingest_experiment(
            sums, outputs, name=f"{name} {sums}", scorers=[{"check": "contains", "value": "yes"}]
        )
    printed = command("compare", f"old {sums}", f"new {sums}")[1]
    assert "So, yes\n" in printed
    assert "So, no\n" in printed


@given(st.text("`|\\ a*<\n", min_size=1).filter(str.strip))
def test_any_text_is_one_code_span(text):
    [piece] = MarkdownIt().parseInline(markdown.literal(text))[0].children
    assert (piece.type, piece.content) == ("code_inline", printable(text))


def test_ordinary_text_is_shown_as_it_is():
    assert printable("So #### 18") == "So #### 18"


def test_a_scorers_name_stays_text_in_a_check(evalsite, ingest):
    gate = evalsite.gate(ingest(), baseline="none", min_scores={"www.example.com": 0, "brief": 0})
    assert "| `www.example.com` |" in markdown.summary(gate)
    assert "| brief |" in markdown.summary(gate)


def test_with_no_baseline_nothing_is_run_and_the_reports_say_why(evalsite, sums, command, tmp_path):
    (tmp_path / "run.yaml").write_text(f"dataset: {sums}\ntask: json:dumps")
    assert command("gate", "run.yaml", "--markdown", "s.md", "--junit", "j.xml")[0] == 6
    assert evalsite.request("GET", "/experiments", dataset=sums)["results"] == []
    assert "no pinned baseline" in (tmp_path / "s.md").read_text("utf-8")
    assert ElementTree.parse(tmp_path / "j.xml").find(".//failure").get("type") == "no_baseline"


def test_a_run_with_errors_is_not_pinned(evalsite, sums, command, tmp_path):
    (tmp_path / "run.yaml").write_text(f"dataset: {sums}\ntask: json:loads")
    assert command("run", "run.yaml", "--pin")[0] == 5
    assert evalsite.request("GET", "/experiments", dataset=sums, pinned="true")["results"] == []


def test_outputs_that_the_server_refuses_are_kept_in_a_file(sums, command, tmp_path):
    scorers = "[{check: contains, mapping: {expected: 'field:absent'}}]"
    (tmp_path / "run.yaml").write_text(f"dataset: {sums}\ntask: json:dumps\nscorers: {scorers}")
    assert command("run", "run.yaml")[0] == 1
    [kept] = tmp_path.glob("evalsite-outputs-*.json")
    assert len(json.loads(kept.read_text())["outputs"]) == 12


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        ("dataset: [", 2, "line 1"),
        ("- a", 2, "`name: value` lines"),
        ("dataset: d\ntask: json", 2, "`module:function`"),
        ("dataset: d\ntask: nowhere:f", 2, "No module named 'nowhere'"),
        ("dataset: d\ntask: json:dumps\ngate: {min_pass: 1}", 2, "`gate` takes"),
        ("dataset: d\ncolumns: []\nscorers: [{function: json:dumps}]", 2, "needs a `task`"),
        ("dataset: nowhere\ntask: json:dumps", 1, "nowhere"),
    ],
)
def test_a_wrong_file_is_explained(command, tmp_path, content, code, message):
    (tmp_path / "run.yaml").write_text(content)
    given_code, printed = command("run", "run.yaml")
    assert given_code == code
    assert message in printed


def test_yaml_keeps_text_that_looks_like_something_else(tmp_path):
    (tmp_path / "a.yaml").write_text("a: [no, 007, 12:30, 2026-03-01, 1e-3, 5, true, null]")
    assert yaml_files.read(tmp_path / "a.yaml") == {"a": ["no", "007", "12:30", "2026-03-01", 0.001, 5, True, None]}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("1e.- \n\t#:é\x85") | st.floats(allow_nan=False, allow_infinity=False) | st.integers()))
def test_yaml_reads_back_what_it_wrote(tmp_path, values):
    (tmp_path / "a.yaml").write_text(yaml_files.dump({"a": values}), "utf-8")
    assert yaml_files.read(tmp_path / "a.yaml") == {"a": values}


@pytest.mark.parametrize("file", ["p.yaml", "p.json"])
def test_a_prompt_that_is_pulled_and_pushed_is_unchanged(evalsite, command, file):
    evalsite.push_prompt("round", [{"role": "user", "content": "é\n {{x}} \n"}], model="m", params={"top_p": 1e-7})
    assert command("pull", "prompt", "round", file)[0] == 0
    assert command("push", "prompt", file) == (0, "Prompt round is at version 1.\n")


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_a_dataset_that_is_pulled_and_pushed_is_unchanged(sums, command, suffix):
    assert command("pull", "dataset", sums, f"{sums}.{suffix}")[0] == 0
    assert command("push", "dataset", f"{sums}.{suffix}", "--replace") == (
        0,
        f"Dataset {sums} v1: 12 rows; no change.\n",
    )
