"""Saving a run's outputs as labels, exporting them, and erasing a row from them."""

import csv
import io
import json

import pytest
from django.db import connection

from tests.datasets.factories import make_dataset, rows_of
from tests.experiments.factories import (
    NUMBER,
    STRONG,
    WEAK,
    accepted,
    act,
    cells_of,
    finished,
    ingest,
    make_sums,
    run,
    start,
)
from tests.support.provider import Answer, failure
from tests.support.team import last_audit

pytestmark = pytest.mark.usefixtures("provider", "pump")

POLITE = {"check": "contains", "value": "please"}


def save(member, experiment, **body):
    return accepted(member.api.post(f"/api/v1/experiments/{experiment['id']}/save-outputs", body))


def labels(member, name="qa"):
    return [(row["expected"], row["proposal"] and row["proposal"]["value"]) for row in rows_of(member, name)]


def exported(member, experiment, **query):
    return member.api.get(f"/api/v1/experiments/{experiment['id']}/export", query).getvalue().decode("utf-8-sig")


@pytest.fixture
def answered(editor):
    make_dataset(editor.actor, [{"q": "a"}, {"q": "b"}, {"q": "c", "expected": "mine"}, {"q": "d"}, {"q": "e"}])
    return ingest(editor, ["please", "no", "please do", {"item_position": 3, "error": "Boom"}, " "], scorers=[POLITE])


def test_passes_arrive_confirmed_and_the_rest_as_proposals(editor, answered):
    assert save(editor, answered) == {
        "dataset": "qa",
        "version": 2,
        "confirmed": 1,
        "proposed": 1,
        "kept": 1,
        "edited": 0,
    }
    assert labels(editor) == [("please", None), (None, "no"), ("mine", None), (None, None), (None, None)]
    assert save(editor, answered)["version"] == 2


def test_a_proposal_is_not_ground_truth(editor, answered):
    save(editor, answered)
    assert [cell["status"] for cell in cells_of(editor, ingest(editor, ["please", "no"]))] == ["passed", "unscored"]


def test_only_some_rows_and_overwriting(editor, answered):
    save(editor, answered, rows="passed", fill_empty_only=False)
    assert labels(editor)[:3] == [("please", None), (None, None), ("please do", None)]


def test_the_regressed_rows_go_to_another_dataset_once(editor, answered):
    make_dataset(editor.actor, [{"q": "c"}], name="hard")
    worse = ingest(editor, ["never", "please", "not now"], scorers=[POLITE])
    for _ in range(2):
        editor.client.post(
            f"{worse['url']}save/",
            {
                "column": worse["columns"][0]["id"],
                "rows": "regressed",
                "dataset": editor.api.get("/api/v1/datasets/hard").json()["id"],
            },
        )
    assert [row["inputs"] for row in rows_of(editor, "hard")] == [{"q": "c"}, {"q": "a"}]
    assert labels(editor, "hard") == [(None, "not now"), (None, "never")]


def test_an_export_follows_the_filters(editor):
    make_sums(editor)
    experiment = run(editor, columns=[STRONG, WEAK])
    lines = [json.loads(line) for line in exported(editor, experiment, show="failed", column="weak").splitlines()]
    assert [(line["q"], line["expected"], line["output"], line["Number: verdict"]) for line in lines] == [
        ("What is 5 + 1?", "6", "The answer is 7.", "failed"),
        ("What is 10 + 1?", "11", "The answer is 12.", "failed"),
    ]
    page = editor.client.get(f"{experiment['url']}export/", {"format": "csv", "q": "is 10 +"})
    assert len(page.getvalue().splitlines()) == 3
    chats = [json.loads(line)["messages"] for line in exported(editor, experiment, format="chat").splitlines()]
    assert (len(chats), chats[0][1]) == (18, {"role": "assistant", "content": "The answer is 2."})


def test_a_formula_stays_text_and_missing_rows_are_listed(editor):
    make_sums(editor, 2)
    text = exported(editor, ingest(editor, ["=1+1"]), format="csv")
    assert [(line["output"], line["status"]) for line in csv.DictReader(io.StringIO(text))] == [
        ("'=1+1", "failed"),
        ("", "missing"),
    ]


def tables_holding(text):
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT FROM {table} AS record WHERE record::text ILIKE %s", [f"%{text}%"])
            if cursor.rowcount:
                yield table


def test_erasure_leaves_no_trace_and_no_verdict_changed(editor, admin, mock):
    make_dataset(
        editor.actor,
        [{"id": "1", "q": "zebra 1", "expected": "zebra 1"}, {"id": "2", "q": "2", "expected": "2"}],
        key="id",
    )
    mock.answer = lambda request: failure(400, str(request)) if request["model"] == "weak" else str(request["messages"])
    columns = [column | {"inputs": ["q"]} for column in (STRONG, WEAK)]
    run(editor, columns=columns, scorers=[{"check": "exact_match"}])
    own = {"item_position": 0, "output": "zebra", "metadata": {"seen": "zebra"}, "score_errors": {"s": "zebra"}}
    experiment = ingest(editor, [own, "2"], scorers=[{"check": "exact_match"}])
    accepted(
        editor.api.post(
            f"/api/v1/experiments/{experiment['id']}/cells/{cells_of(editor, experiment)[0]['id']}/comments",
            {"text": "zebra"},
        )
    )
    make_dataset(editor.actor, [{"id": "1", "q": "zebra 2"}, {"id": "2", "q": "2"}], key="id")
    path = f"/api/v1/datasets/qa/rows/{rows_of(editor)[0]['id']}/erase"
    assert len(list(tables_holding("zebra"))) == 4

    assert [member.api.post(path).status_code for member in (editor, admin)] == [403, 204]
    assert list(tables_holding("zebra")) == []
    assert [row["erased"] for row in rows_of(editor, version=1)] == [True, False]
    assert len(rows_of(editor)) == 1
    assert finished(editor, experiment) == experiment
    assert "Erased" in editor.client.get(experiment["url"]).text
    assert last_audit("dataset.row_erased").user == admin.user


def test_an_erased_row_is_neither_restored_nor_passed_on(editor, admin):
    make_dataset(editor.actor, [{"q": "other"}], name="hard")
    make_sums(editor, 2)
    admin.api.post(f"/api/v1/datasets/qa/rows/{rows_of(editor)[0]['id']}/erase")
    assert accepted(editor.api.post("/api/v1/datasets/qa/versions/1/restore"))["rows"] == 1
    experiment = ingest(editor, ["please", "please do"], scorers=[POLITE], dataset_version=1)
    assert len(exported(editor, experiment, format="chat").splitlines()) == 1
    save(editor, experiment, dataset="hard")
    assert labels(editor, "hard") == [(None, None), ("please do", None)]


def test_an_erased_row_is_neither_sent_nor_failed(editor, admin, mock):
    make_sums(editor, 2)
    before = run(editor)
    admin.api.post(f"/api/v1/datasets/qa/rows/{rows_of(editor)[0]['id']}/erase")
    after = run(editor, dataset_version=1)
    assert ([cell["status"] for cell in cells_of(editor, after)], len(mock.requests)) == (["errored", "passed"], 3)
    assert after["verdict"]["counts"]["regressed"] == 0
    assert [cell["status"] for cell in cells_of(editor, act(editor, before, "rerun", scorer="Number"))] == [
        "unscored",
        "passed",
    ]


def test_erasure_waits_for_a_run(editor, admin, mock):
    make_sums(editor, 1)
    mock.answer = lambda request: Answer(delay=600)
    start(editor, scorers=[NUMBER])
    assert admin.api.post(f"/api/v1/datasets/qa/rows/{rows_of(editor)[0]['id']}/erase").status_code == 400
