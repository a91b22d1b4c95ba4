import json

import pytest

from experiments.models import Cell, Experiment
from jobs.models import Job
from tests.datasets.factories import make_dataset, post_file, rows_of
from tests.experiments.factories import NUMBER, accepted, cells_of, counts, ingest, make_sums


def at(position, **output):
    return {"item_position": position, "output": "2"} | output


def test_outputs_become_an_ordinary_experiment(editor, pump):
    make_sums(editor, 4)
    own = {"agent_run_id": "abc", "cost": 0.25, "latency_ms": 40, "tokens": 7, "metadata": {"context": ["c"]}}
    outputs = [
        at(0, **own),
        {"scenario_id": rows_of(editor)[1]["id"], "output": 9},
        {"item_position": 2, "error": "Boom"},
    ]
    experiment = ingest(editor, outputs, scorers=[NUMBER], system_version_label="agent v3")
    assert (experiment["type"], experiment["status"]) == ("external", "completed")
    assert counts(experiment, "label", "total", "passed", "failed", "errored", "missing", "cost") == [
        ("agent v3", 4, 1, 1, 1, 1, 0.25)
    ]
    first, second, third = cells_of(editor, experiment)
    assert {name: first[name] for name in own} == own
    assert (second["output"], third["error"]) == ("9", "Boom")
    assert "Missing" in editor.client.get(experiment["url"], {"show": "missing"}).text


def test_with_no_scorer_outputs_must_match_expected(editor, pump):
    make_sums(editor, 2)
    assert counts(ingest(editor, ["2", "2"]), "passed", "failed") == [(1, 1)]


def test_the_users_own_scores_count(editor, pump):
    make_sums(editor, 3)
    experiment = ingest(editor, [at(0, scores={"faithful": 0.9}), at(1, scores={"faithful": False}), at(2)])
    assert [scorer["name"] for scorer in experiment["scorers"]] == ["faithful"]
    cells = cells_of(editor, experiment)
    assert [(cell["status"], cell["score"]) for cell in cells] == [("passed", 0.9), ("failed", 0), ("unscored", None)]


@pytest.mark.parametrize("saved", [False, True])
def test_a_score_is_read_on_its_scorers_scale(editor, pump, saved):
    make_sums(editor, 2)
    stars = {"check": "reported", "score": "stars", "out_of": 5}
    accepted(editor.api.post("/api/v1/evals", {"name": "rating", "check": stars}))
    scorers = [{"eval": "rating"} if saved else stars]
    experiment = ingest(editor, [at(0, scores={"stars": 4}), at(1, scores={"stars": 1})], scorers=scorers)
    cells = cells_of(editor, experiment)
    assert [(cell["status"], cell["score"]) for cell in cells] == [("passed", 0.8), ("failed", 0.2)]
    body = {"dataset": "qa", "outputs": [at(0, scores={"stars": 6})], "scorers": scorers}
    assert list(editor.api.post("/api/v1/experiments/ingest", body).json()) == ["outputs[0].scores.stars"]


def test_a_saved_eval_is_named_by_id(editor, pump):
    make_sums(editor, 1)
    saved = accepted(editor.api.post("/api/v1/evals", {"name": "right", "level": "span", "check": NUMBER}))
    experiment = ingest(editor, ["It is 2"], evaluator_ids=[saved["id"]])
    assert counts(experiment, "passed") == [(1,)]
    assert (experiment["scorers"][0]["name"], experiment["scorers"][0]["version"]) == ("right", 1)


def test_a_judge_sees_an_object_as_json(editor, pump, provider, mock):
    make_sums(editor, 1)
    mock.answer = lambda request: '```json\n{"score":1,"reason":"good\nshort"}\n```'
    experiment = ingest(editor, [at(0, output={"paid": True, "note": None})], judge={"provider": "local", "model": "j"})
    assert '{"paid": true, "note": null}' in "".join(message["content"] for message in mock.requests[0]["messages"])
    assert cells_of(editor, experiment)[0]["results"][0]["reason"] == "good\nshort"


def test_nul_is_replaced_and_flagged(editor, pump):
    make_sums(editor, 1)
    (cell,) = cells_of(editor, ingest(editor, [at(0, output="a\x00b", metadata={"k\x00": "\x00"})]))
    assert (cell["output"], cell["metadata"], cell["repaired"]) == ("a\ufffdb", {"k\ufffd": "\ufffd"}, True)


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        (at(3), "outputs[1].item_position"),
        (at(-1), "outputs[1].item_position"),
        (at(0), "outputs[1].item_position"),
        (at(True), "outputs[1].item_position"),
        (at(1.5), "outputs[1].item_position"),
        ({"scenario_id": 0, "output": "2"}, "outputs[1].scenario_id"),
        ({"output": "2"}, "outputs[1]"),
        ({"item_position": 1}, "outputs[1]"),
        (at(1, error="both"), "outputs[1]"),
        (at(1, scores={"stars": 4}), "outputs[1].scores.stars"),
        (at(1, cost=-1), "outputs[1].cost"),
        ("2", "outputs[1]"),
    ],
)
def test_a_bad_output_is_refused_by_index_with_nothing_saved(editor, bad, field):
    make_sums(editor, 3)
    response = editor.api.post("/api/v1/experiments/ingest", {"dataset": "qa", "outputs": [at(0), bad]})
    assert (response.status_code, list(response.json())) == (400, [field])
    assert not any(model.objects.exists() for model in (Experiment, Cell, Job))


def test_repeats_are_both_visible_and_pair_by_id(editor, pump):
    rows = [{"q": "r1", "expected": "a"}, {"q": "r2", "expected": "b"}]
    make_dataset(editor.actor, rows[::-1], key="q")
    ingest(editor, ["b", "a"])
    make_dataset(editor.actor, rows, key="q")
    outputs = [
        at(0, output="wrong"),
        at(0, output="a", repetition=1),
        at(1, output="b"),
        at(1, output="b", repetition=1),
    ]
    experiment = ingest(editor, outputs)
    assert (experiment["verdict"]["counts"]["regressed"], experiment["verdict"]["counts"]["unchanged"]) == (1, 1)
    assert "Mean 0.50" in editor.client.get(experiment["url"]).text


def test_gsm8k(editor, pump, public_data):
    accepted(post_file(editor, (public_data / "gsm8k/test.jsonl").read_bytes(), "test.jsonl", expected="answer"))
    lines = (public_data / "gsm8k/example_model_solutions.jsonl").read_text().splitlines()
    scorer = NUMBER | {"extract": {"after": "A: "}, "extract_expected": {"after": "#### "}}
    runs = [
        ingest(editor, [json.loads(line)[model]["solution"] for line in lines], scorers=[scorer], name=model)
        for model in ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
    ]
    assert [counts(one, "passed", "total")[0] for one in runs] == [(286, 1319), (515, 1319), (458, 1319), (742, 1319)]
    verdict = runs[2]["verdict"]
    assert (verdict["counts"]["regressed"], verdict["counts"]["improved"]) == (209, 152)
    assert (verdict["grade"], verdict["certain"]) == ("regression", True)
