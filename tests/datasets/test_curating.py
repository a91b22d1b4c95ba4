import pytest

from datasets.actions.labels import Label, set_labels
from datasets.models import Origin
from tests.datasets.factories import make_dataset, rows_of
from tests.support.team import last_audit

API = "/api/v1/datasets/qa"
ROWS = [
    {"q": 'Say "hi"\nnow', "topic": "greeting", "expected": "hi"},
    {"q": "100% Ärger", "topic": "refund"},
    {"q": " 100% ärger ", "topic": "REFUND"},
]


@pytest.fixture(autouse=True)
def dataset(editor):
    return make_dataset(editor.actor, ROWS)


def edit(member, row, **change):
    return member.api.patch(f"{API}/rows/{row['id']}", {"revision": row["revision"], **change})


@pytest.mark.parametrize(
    ("query", "positions"),
    [
        ({"q": '"HI"\nn'}, [0]),
        ({"q": "ärger"}, [1, 2]),
        ({"q": "%"}, [1, 2]),
        ({"q": "c1"}, []),
        ({"q": "refund", "column": "q"}, []),
        ({"show": "unlabelled"}, [1, 2]),
        ({"show": "duplicates"}, [1, 2]),
        ({"show": "repeats"}, [2]),
    ],
)
def test_filters(viewer, dataset, query, positions):
    assert [row["position"] for row in rows_of(viewer, **query)] == positions
    assert [line[0] - 1 for line in viewer.client.get(dataset.get_absolute_url(), query).context["lines"]] == positions


def test_an_edit_keeps_the_id_and_leaves_the_snapshot_alone(editor):
    before = rows_of(editor)
    after = edit(editor, before[1], inputs={"q": "new"}, expected="yes", weight=0.5, tags=["a"]).json()
    assert (after["id"], after["inputs"], after["tags"]) == (before[1]["id"], {"q": "new", "topic": "refund"}, ["a"])
    assert [after["label"][name] for name in ("source", "status", "weight")] == ["explicit", "confirmed", 0.5]
    assert rows_of(editor, version=1) == before
    assert last_audit("dataset.row_edited").details == {"row": after["id"]}


def test_two_people_never_silently_overwrite_each_other(editor, admin, dataset):
    row = rows_of(editor)[0]
    assert [edit(member, row, expected=member.user.name).status_code for member in (editor, admin)] == [200, 409]
    assert admin.api.post(f"{API}/rows/edit", {"revisions": [row["revision"]], "expected": "x"}).status_code == 409
    typed = {"revision": row["revision"], "c1": "my typing", "c2": "greeting", "expected": "hi"}
    for address in (f"{dataset.get_absolute_url()}rows/{row['id']}/", f"/admin/datasets/row/{row['id']}/change/"):
        page = admin.client.post(address, typed).text
        assert all(text in page for text in ("Someone changed this row", "my typing", "The row now reads"))
    assert rows_of(editor)[0]["expected"] == "Editor"


def test_what_was_typed_into_a_row_that_has_since_gone_is_kept(editor, dataset):
    row = rows_of(editor)[0]
    editor.api.delete(f"{API}/rows/{row['id']}")
    page = editor.client.post(f"{dataset.get_absolute_url()}rows/{row['id']}/", {"c1": "my typing"}).text
    assert all(text in page for text in ("Someone deleted this row", "my typing", "rows/new/"))


def test_saving_a_form_untouched_changes_nothing(editor, dataset):
    row = rows_of(editor)[0]
    as_sent = {"revision": row["revision"], "c1": 'Say "hi"\r\nnow', "c2": "greeting", "expected": "hi", "weight": 1}
    assert editor.client.post(f"{dataset.get_absolute_url()}rows/{row['id']}/", as_sent).status_code == 302
    assert editor.api.get(API).json()["edited"] is False


def test_a_new_row_of_a_chat_dataset_is_a_conversation(editor):
    chats = make_dataset(editor.actor, [{"messages": [{"role": "user", "content": "Hi"}]}], "chats")
    editor.client.post(f"{chats.get_absolute_url()}rows/new/", {"c1": '[{"role": "user", "content": "Bye"}]'})
    assert rows_of(editor, "chats")[1]["inputs"] == {"messages": [{"role": "user", "content": "Bye"}]}


def test_a_search_skips_removed_columns_and_escapes(editor):
    make_dataset(editor.actor, [{"q": "a\now", "old": "so gone"}, {"q": "not now", "old": ""}], "words")
    assert [row["position"] for row in rows_of(editor, "words", q="now")] == [1]
    editor.api.delete("/api/v1/datasets/words/columns/old")
    assert rows_of(editor, "words", q="gone") == []


def test_rows_that_share_only_their_first_column_are_no_duplicates(editor):
    make_dataset(editor.actor, [{"a": a, "b": b} for a, b in ("xy", "xz", "wz", "XZ")], "pairs")
    assert [row["position"] for row in rows_of(editor, "pairs", show="duplicates")] == [1, 3]


def test_bulk_edits_follow_a_filter(editor):
    change = {"where": {"q": "ärger"}, "add_tags": ["de"], "inputs": {"topic": "refund"}}
    assert [editor.api.post(f"{API}/rows/edit", change).json() for _ in range(2)] == [{"rows": 2}, {"rows": 0}]
    assert editor.api.post(f"{API}/rows/delete", {"where": {"show": "repeats"}}).json() == {"rows": 1}
    assert [row["inputs"]["q"] for row in rows_of(editor, tag="de")] == ["100% Ärger"]
    assert editor.api.post(f"{API}/rows/delete", {}).status_code == 400


def test_a_key_stays_unique(editor):
    make_dataset(editor.actor, ROWS, key="topic")
    assert edit(editor, rows_of(editor)[0], inputs={"topic": "refund"}).status_code == 400
    assert editor.api.post(f"{API}/rows", {"rows": [{"inputs": {"q": "no key"}}]}).status_code == 400
    assert [row["inputs"]["topic"] for row in rows_of(editor)] == ["greeting", "refund", "REFUND"]


def test_versions_are_named_compared_and_restored(editor):
    first, second, third = original = rows_of(editor)
    edit(editor, first, expected="hello")
    editor.api.delete(f"{API}/rows/{second['id']}")
    (added,) = editor.api.post(f"{API}/rows", {"rows": [{"inputs": {"q": "new"}}]}).json()["ids"]
    editor.api.patch(f"{API}/columns/q", {"name": "question"})
    assert editor.api.post(f"{API}/versions", {"name": "Tidied", "note": "Why"}).json()["version"] == 2
    assert editor.api.post(f"{API}/versions", {}).status_code == 400
    assert last_audit("dataset.version_cut").details == {
        "before": {"version": 1, "rows": 3},
        "after": {"version": 2, "rows": 3},
    }
    assert last_audit("dataset.column_changed").details["before"]["name"] == "q"

    changes = editor.api.get(f"{API}/changes", {"before": 1, "after": 2}).json()
    assert changes["columns"] == [{"before": "q", "after": "question"}]
    assert [(one["id"], one["change"]) for one in changes["results"]] == [
        (first["id"], "changed"),
        (added, "added"),
        (second["id"], "removed"),
    ]
    assert changes["results"][0]["edits"] == [{"name": "Expected", "before": "hi", "after": "hello"}]

    assert editor.api.post(f"{API}/versions/1/restore").json()["version"] == 3
    assert [row | {"revision": 0} for row in rows_of(editor)] == [row | {"revision": 0} for row in original]
    assert [row["id"] for row in rows_of(editor, version=2)] == [first["id"], third["id"], added]


def test_an_archived_dataset_cannot_be_edited(editor):
    editor.api.patch(API, {"archived": True})
    assert "archived" in edit(editor, rows_of(editor)[0], expected="x").json()["detail"][0]
    assert editor.api.get("/api/v1/datasets").json()["results"] == []


@pytest.mark.parametrize(
    ("decision", "expected", "source"),
    [
        ({"confirm": True}, "maybe", "derived"),
        ({"confirm": True, "expected": "no"}, "no", "explicit"),
        ({"confirm": False}, None, None),
    ],
)
def test_a_grader_reviews_a_proposal(editor, grader, viewer, dataset, decision, expected, source):
    origin = Origin(source="derived", weight=0.6, author="A run")
    labels = {rows_of(editor)[1]["id"]: Label("maybe", confirmed=False)}
    set_labels(dataset, labels, origin, "proposals", overwrite=False, seen=None, actor=editor.actor)
    assert "1 proposed" in grader.client.get("/p/support/").text
    (row,) = rows_of(editor, show="proposed")
    path, body = f"{API}/rows/{row['id']}/review", {"revision": row["revision"], **decision}
    assert viewer.api.post(path, body).status_code == 403
    after = grader.api.post(path, body).json()
    assert (after["expected"], after["label"] and after["label"]["source"], after["proposal"]) == (
        expected,
        source,
        None,
    )
    assert grader.api.post(path, body).status_code == 409


@pytest.mark.parametrize("count", [3, 300])
def test_the_table_takes_a_fixed_number_of_queries(editor, django_assert_num_queries, count):
    address = make_dataset(editor.actor, [{"q": str(number)} for number in range(count)], "other").get_absolute_url()
    editor.client.get(address)
    with django_assert_num_queries(9):
        editor.client.get(address, {"page": 99})


def test_the_page_of_changes_names_a_row_by_its_first_column(editor, dataset):
    edit(editor, rows_of(editor)[1], expected="Refunded")
    page = editor.client.get(f"{dataset.get_absolute_url()}versions/changes/?before=1").text
    assert page.index("100% Ärger") < page.index("Refunded")


def test_the_page_of_changes_spells_out_a_chat_that_was_added(editor, dataset):
    chat = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hello"}]
    editor.api.post(f"/api/v1/datasets/{dataset.pk}/rows", {"rows": [{"inputs": {dataset.fields[0]["name"]: chat}}]})
    page = editor.client.get(f"{dataset.get_absolute_url()}versions/changes/?before=1").text
    assert "system: Be brief\nuser: Hello" in page
