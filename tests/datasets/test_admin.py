import pytest

from datasets.models import Snapshot
from tests.datasets.factories import make_dataset, rows_of
from tests.support.team import last_audit

ROWS = "/admin/datasets/row/"


@pytest.fixture(autouse=True)
def dataset(editor):
    return make_dataset(editor.actor, [{"q": "one", "expected": "1"}, {"q": "two"}, {"q": "Two"}])


def listed(member, **query):
    return [row.values["c1"] for row in member.client.get(ROWS, query).context["cl"].result_list]


def test_rows_are_searched_and_filtered_within_ones_projects(editor, outsider, dataset):
    assert listed(editor, q="TW") == ["two", "Two"]
    assert listed(editor, dataset=dataset.pk, show="repeats") == ["Two"]
    assert listed(outsider) == []
    row = rows_of(editor)[0]
    for address in (
        f"{ROWS}?dataset={dataset.pk}",
        f"{ROWS}{row['id']}/change/",
        f"/admin/datasets/dataset/{dataset.pk}/change/",
    ):
        assert (editor.client.get(address).status_code, outsider.client.get(address).status_code) == (200, 404)


def test_edits_go_through_the_actions_and_touch_no_snapshot(editor, dataset):
    before = rows_of(editor)
    one, two, again = before
    editor.client.post(f"{ROWS}{one['id']}/change/", {"revision": one["revision"], "c1": "uno", "expected": "1"})
    editor.client.post(f"{ROWS}add/?dataset={dataset.pk}", {"c1": "four", "expected": "4"})
    tagging = {"action": "edit_rows", "_selected_action": two["revision"]}
    assert "Edit 1 of the rows" in editor.client.post(ROWS, tagging | {"index": 0}).text
    editor.client.post(ROWS, tagging | {"confirmed": "yes", "what": "tag", "value": "even"})
    editor.client.post(ROWS, {"action": "delete_rows", "_selected_action": again["revision"], "confirmed": "yes"})
    assert [(row["inputs"]["q"], row["tags"]) for row in rows_of(editor)] == [
        ("uno", []),
        ("two", ["even"]),
        ("four", []),
    ]
    assert rows_of(editor, version=1) == before
    assert last_audit("dataset.rows_deleted").user == editor.user
    snapshot = f"/admin/datasets/snapshot/{Snapshot.objects.get().pk}"
    assert [editor.client.post(f"{snapshot}/{verb}/").status_code for verb in ("change", "delete")] == [403, 403]


def test_a_dataset_and_its_columns_are_renamed(editor, dataset):
    typed = {"name": "renamed", "initial-name": "qa", "c1": "question", "initial-c1": "q", "new_column": "topic"}
    editor.client.post(f"/admin/datasets/dataset/{dataset.pk}/change/", typed)
    assert [column["name"] for column in editor.api.get("/api/v1/datasets/renamed").json()["columns"]] == [
        "question",
        "topic",
    ]
