import re

import pytest
from django.core.exceptions import PermissionDenied

from datasets.actions.columns import change_column
from experiments.actions.launch import launch
from experiments.models import Experiment
from prompts.actions import publish
from tests.datasets.factories import make_dataset
from tests.experiments.factories import (
    NUMBER,
    STRONG,
    WEAK,
    accepted,
    cells_of,
    counts,
    finished,
    make_sums,
    run,
    start,
)
from tests.support.team import last_audit

pytestmark = pytest.mark.usefixtures("provider")


def refusal(member, **spec):
    response = member.api.post("/api/v1/experiments", {"dataset": "qa", "columns": [STRONG], "scorers": []} | spec)
    assert not Experiment.objects.exists()
    return response.status_code, response.json()


def sent(mock):
    return sorted(request["messages"][-1]["content"] for request in mock.requests)


def user(text):
    return [{"role": "user", "content": text}]


def test_every_column_answers_every_row(editor, pump, mock):
    make_sums(editor)
    experiment = run(editor, columns=[STRONG, WEAK])
    assert experiment["status"] == "completed"
    assert counts(experiment, "total", "passed", "failed", "pass_rate", "tokens") == [
        (10, 10, 0, 1, 480),
        (10, 8, 2, 0.8, 480),
    ]
    assert len(mock.requests) == 20
    assert last_audit("experiment.started").user == editor.user


def test_limit_and_repetitions(editor, pump):
    make_sums(editor)
    cells = cells_of(editor, run(editor, limit=2, repetitions=2), limit=1)
    assert [(cell["position"], cell["repetition"]) for cell in cells] == [(0, 0), (0, 1), (1, 0), (1, 1)]


def test_a_lone_input_is_the_message_and_nothing_unset_is_sent(editor, pump, mock):
    make_dataset(editor.actor, [{"q": "Hello", "expected": "secret"}])
    run(editor)
    assert mock.requests == [{"model": "strong", "messages": user("Hello")}]


def test_messages_go_as_they_are(editor, pump, mock):
    chat = [{"role": "system", "content": "{{x}}"}, {"role": "user", "content": "Hi", "name": "n"}]
    make_dataset(editor.actor, [{"messages": chat, "topic": "greeting", "expected": "secret"}])
    run(editor)
    assert mock.requests[0]["messages"] == chat


def test_several_inputs_must_be_named(editor):
    make_dataset(editor.actor, [{"a": "1", "b": "2", "hint": "3"}])
    status, body = refusal(editor)
    assert status == 400
    assert "a, b, hint" in body["columns[0].inputs"][0]


def test_named_inputs_go_as_lines(editor, pump, mock):
    make_dataset(editor.actor, [{"a": "1", "b": {"ok": True}, "hint": "3"}])
    run(editor, columns=[STRONG | {"inputs": ["b", "a"]}])
    assert sent(mock) == ['b: {"ok": true}\na: 1']


def test_values_go_into_a_prompt_once(editor, pump, mock):
    make_dataset(editor.actor, [{"src": "{# {{key}}", "key": "x"}])
    version = publish("fix", user("Fix: {{src}}"), actor=editor.actor)
    experiment = run(editor, columns=[STRONG | {"prompt": "fix"}])
    assert sent(mock) == ["Fix: {# {{key}}"]
    assert experiment["columns"][0]["version_hash"] == version.version_hash


def test_a_version_brings_its_model_and_parameters(editor, pump, mock):
    make_sums(editor, 1)
    publish("qa", user("{{q}}"), model="weak", params={"temperature": 1, "seed": 7}, actor=editor.actor)
    run(editor, columns=[{"provider": "local", "prompt": "qa", "params": {"temperature": 0}}])
    assert mock.requests == [{"model": "weak", "messages": user("What is 1 + 1?"), "temperature": 0, "seed": 7}]


@pytest.mark.parametrize("variable", ["question", "expected"])
def test_a_missing_variable_is_refused_before_any_call(editor, variable):
    make_sums(editor)
    publish("qa", user(f"{{{{{variable}}}}}"), actor=editor.actor)
    status, body = refusal(editor, columns=[STRONG | {"prompt": "qa"}])
    assert status == 400
    assert f"qa v1 uses {{{{{variable}}}}}, but the dataset's columns are q." in body["columns[0].prompt"][0]


def test_so_is_one_that_a_single_row_lacks(editor):
    make_dataset(editor.actor, [{"q": "a", "context": "b"}, {"q": "c"}])
    publish("qa", user("{{context}} {{q}}"), actor=editor.actor)
    column = STRONG | {"prompt": "qa"}
    assert refusal(editor, columns=[column]) == (
        400,
        {"columns[0].prompt": ["Row 2 of the dataset has no value for context."]},
    )
    assert start(editor, columns=[column], limit=1)["rows"] == 1


def test_a_base_column_stands_in_for_expected_and_is_not_sent(editor, pump, mock):
    make_dataset(
        editor.actor, [{"q": "1 + 1", "old": "2", "expected": "9"}, {"q": "1 + 2", "old": "", "expected": "9"}]
    )
    assert counts(run(editor, base_column="old")) == [(1, 0, 0, 1, 0)]
    assert sent(mock) == ["1 + 1", "1 + 2"]


def test_a_column_that_would_send_the_base_column_is_refused(editor):
    make_dataset(editor.actor, [{"q": "1 + 1", "old": "2"}])
    refused = refusal(editor, columns=[STRONG | {"inputs": ["q", "old"]}], base_column="old")
    assert "holds the answers" in str(refused)


def test_a_run_reads_only_its_snapshot(editor, start_pump, mock):
    make_sums(editor, 2)
    experiment = start(editor)
    make_dataset(editor.actor, [{"q": "Something else"}])
    start_pump()
    assert counts(run(editor, dataset_version=1, baseline=None), "passed") == [(2,)]
    assert experiment["dataset_version"] == 1
    assert "Something else" not in sent(mock)


def test_and_knows_its_columns_by_the_names_that_they_had(editor, start_pump):
    dataset = make_dataset(editor.actor, [{"q": "1 + 1", "sum": "2"}])
    scorer = NUMBER | {"mapping": {"expected": "field:sum"}}
    experiment = start(editor, columns=[STRONG | {"inputs": ["q"]}], scorers=[scorer])
    change_column(dataset, "sum", "total", "input", actor=editor.actor)
    start_pump()
    assert counts(finished(editor, experiment), "passed") == [(1,)]


@pytest.mark.parametrize(
    ("spec", "status", "field"),
    [
        ({"dataset": "other"}, 404, "dataset"),
        ({"columns": []}, 400, "columns"),
        ({"columns": [STRONG] * 17}, 400, "columns"),
        ({"columns": [STRONG, {"provider": "other", "model": "m"}]}, 404, "columns[1].provider"),
        ({"columns": [{"provider": "local"}]}, 400, "columns[0].model"),
        ({"columns": [STRONG | {"temperature": 1}]}, 400, "columns[0].temperature"),
        ({"columns": ["strong"]}, 400, "columns[0]"),
        ({"scorers": [NUMBER, {"check": "magic"}]}, 400, "scorers[1].check"),
        ({"baseline": "nothing like it"}, 404, "baseline"),
        ({"base_column": "q"}, 400, "columns[0].inputs"),
        ({"repetitions": 0}, 400, "repetitions"),
        ({"concurrency": 10**30}, 400, "concurrency"),
        ({"spending_cap": 1}, 400, "spending_cap"),
        ({"dataset_version": 9}, 404, "dataset_version"),
    ],
)
def test_a_bad_spec_names_its_field(editor, spec, status, field):
    make_sums(editor)
    got, body = refusal(editor, **spec)
    assert (got, list(body)) == (status, [field])


def test_generated_names_say_what_and_when_and_never_clash(editor):
    make_sums(editor)
    publish("Refund policy", user("{{q}}"), actor=editor.actor)
    names = [start(editor, columns=[STRONG | {"prompt": "Refund policy"}])["name"] for _ in range(3)]
    assert re.fullmatch(r"qa-refund-policy-v1-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\dZ", names[0])
    assert len(set(names)) == 3


def test_a_typed_name_is_unique_in_its_dataset(editor):
    make_sums(editor)
    make_dataset(editor.actor, [{"q": "x"}], name="other")
    start(editor, name="first")
    start(editor, name="first", dataset="other")
    response = editor.api.post("/api/v1/experiments", {"dataset": "qa", "name": "first", "columns": [STRONG]})
    assert (response.status_code, list(response.json())) == (400, ["name"])


def test_columns_are_told_apart_by_what_differs(editor):
    make_sums(editor)
    warm = STRONG | {"params": {"temperature": 1}}
    labels = [column["label"] for column in start(editor, columns=[STRONG, warm, warm, WEAK])["columns"]]
    assert labels == ["strong", "strong · temperature 1", "strong · temperature 1 (2)", "weak"]


def test_the_preview_shows_the_first_request_and_saves_nothing(editor, mock):
    make_sums(editor)
    spec = {"dataset": "qa", "columns": [STRONG], "repetitions": 3, "judge": STRONG}
    preview = accepted(editor.api.post("/api/v1/experiments/preview", spec))
    assert preview["requests"] == [{"model": "strong", "messages": user("What is 1 + 1?")}]
    assert (preview["calls"], preview["judge_calls"], preview["cost"], preview["unpriced"]) == (
        30,
        30,
        None,
        ["strong"],
    )
    assert not Experiment.objects.exists()
    assert not mock.requests


def test_who_may_launch_and_read(editor, grader, outsider):
    make_sums(editor)
    path = f"/api/v1/experiments/{start(editor)['id']}"
    assert grader.api.post("/api/v1/experiments", {}).status_code == 403
    assert [grader.api.get(path).status_code, grader.api.post(f"{path}/stop").status_code] == [200, 403]
    assert [outsider.api.get(path).status_code, outsider.api.get(f"{path}/cells").status_code] == [404, 404]
    assert outsider.api.get("/api/v1/experiments").json() == {"results": [], "next": None}


def test_the_action_itself_refuses_a_grader(grader):
    with pytest.raises(PermissionDenied):
        launch({}, actor=grader.actor)


def test_the_preview_is_of_the_version_that_would_run(editor):
    make_dataset(editor.actor, [{"q": "old"}])
    make_sums(editor)
    spec = {"dataset": "qa", "dataset_version": 1, "columns": [STRONG]}
    preview = accepted(editor.api.post("/api/v1/experiments/preview", spec))
    assert (preview["calls"], preview["requests"][0]["messages"]) == (1, user("old"))


def test_no_two_scorers_have_one_name(editor):
    make_sums(editor)
    scorers = [NUMBER | {"name": name} for name in ("Sum (strict)", "Sum (strict)", "Sum")]
    named = [scorer["name"] for scorer in start(editor, scorers=scorers)["scorers"]]
    assert named == ["Sum (strict)", "Sum (strict) (2)", "Sum"]
