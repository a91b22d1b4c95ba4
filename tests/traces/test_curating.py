import re
from urllib.parse import urlencode

import pytest

from datasets.models import Dataset
from tests.datasets.factories import make_dataset
from tests.experiments.factories import cells_of, ingest, make_sums
from tests.support.team import last_audit
from tests.traces.sending import send, span, trace_id
from traces.models import Run, Span

CHAT = {"gen_ai.prompt.0.content": "Rain?", "gen_ai.completion.0.content": "Yes."}


def add(member, name="cases", **chosen):
    return member.api.post(f"/api/v1/datasets/{name}/sources", chosen)


def rows(name="cases"):
    dataset = Dataset.objects.get(name=name)
    return [(dataset.by_name(row.values), row.expected) for row in dataset.rows]


@pytest.fixture
def chat(editor):
    send(editor, span(9, 0, CHAT, trace=9, name="chat"))
    return Span.objects.get(name="chat").pk


def test_runs_become_rows_once_and_keep_their_links(traffic, editor):
    runs = list(Run.objects.filter(name="support").values_list("pk", flat=True))
    assert len(add(editor, runs=runs).json()["rows"]) == 2
    assert add(editor, runs=runs).json()["already_there"] == 2
    assert rows() == [({"input": "Where is my parcel?"}, None), ({"input": "我要退款"}, None)]
    first = editor.api.get("/api/v1/datasets/cases/sources").json()["results"][0]
    assert first["address"] == f"/p/support/traces/{trace_id(1)}/"
    page = editor.client.get(f"{Dataset.objects.get().get_absolute_url()}rows/{first['row']}/").text
    assert f'href="{first["address"]}"' in page
    assert last_audit("dataset.rows_added").details["rows"] == 2


def test_a_model_call_becomes_a_chat_whose_answer_may_be_expected(editor, chat):
    add(editor, spans=[chat], output_is_expected=True)
    assert rows() == [({"messages": [{"role": "user", "content": "Rain?"}]}, "Yes.")]


def test_a_wrong_answer_is_added_with_the_right_one(editor, chat):
    assert "not both" in add(editor, spans=[chat], expected="No.", output_is_expected=True).text
    editor.client.post(f"/p/support/traces/add/?spans={chat}", {"dataset": "cases", "expected": "No.\r\nSun."})
    assert [expected for _, expected in rows()] == ["No.\nSun."]


def test_a_tool_calls_arguments_are_previewed_as_they_read(editor):
    arguments = r'{"q": "\u8fd4\u91d1 \ud83d\ude00 \ud800 \u0022 \\u8fd4"}'
    call = "gen_ai.completion.0.tool_calls.0"
    send(editor, span(9, 0, {f"{call}.name": "find", f"{call}.arguments": arguments}, trace=9))
    assert Span.objects.get().output_preview == r'find({"q": "返金 😀 \ud800 \u0022 \\u8fd4"})'


def test_a_question_fits_a_datasets_one_input_column(editor, chat):
    make_sums(editor, 1)
    add(editor, "qa", spans=[chat])
    assert rows("qa")[-1] == ({"q": "Rain?"}, None)


def test_what_cannot_fill_a_datasets_columns_is_refused(editor, chat):
    make_dataset(editor.actor, [{"city": "Oslo", "day": "Monday", "expected": "wet"}])
    assert "nothing for the column “city”" in add(editor, "qa", spans=[chat]).json()["dataset"][0]
    assert len(rows("qa")) == 1


def test_a_keyed_dataset_gets_a_key_that_it_does_not_have_yet(editor, chat):
    dataset = make_dataset(editor.actor, [{"id": "a", "q": "Sun?", "expected": "No."}])
    Dataset.objects.update(key_field=dataset.field("id")["key"])
    add(editor, "qa", spans=[chat])
    assert rows("qa")[-1][0] == {"id": f"traces/{trace_id(9)}/?span={9:016x}", "q": "Rain?"}


def test_only_this_projects_editors_add(viewer, outsider, chat):
    assert [add(member, spans=[chat]).status_code for member in (viewer, outsider)] == [403, 404]
    assert not Dataset.objects.exists()


def test_an_experiments_row_is_added_and_its_regression_opens_its_trace(pump, editor, chat):
    make_sums(editor, 1)
    scorers = [{"check": "number"}]
    before = ingest(editor, ["2"], scorers=scorers)
    after = ingest(editor, [{"item_position": 0, "output": "3", "agent_run_id": trace_id(9)}], scorers=scorers)
    [cell] = cells_of(editor, after)
    add(editor, cells=[cell["id"]])
    assert rows() == [({"q": "What is 1 + 1?"}, "2")]
    sides = {"baseline": before["columns"][0]["id"], "candidate": after["columns"][0]["id"]}
    for path in (f"compare/rows/{cell['row']}/", f"{after['id']}/cells/{cell['id']}/"):
        assert f"/p/support/traces/{trace_id(9)}/" in editor.client.get(f"/p/support/experiments/{path}", sides).text


def test_an_editor_can_tick_the_rows_of_a_finished_experiment(pump, editor, viewer):
    make_sums(editor, 2)
    experiment = ingest(editor, ["2", "3"])
    ticked = re.findall(r'name="cells" value="(\d+)"', editor.client.get(experiment["url"]).text)
    editor.client.post(f"/p/support/traces/add/?{urlencode({'cells': ticked}, True)}", {"dataset": "hard"})
    assert len(rows("hard")) == 2
    assert 'name="cells"' not in viewer.client.get(experiment["url"]).text
