"""No field or parameter of the datasets' pages, admin and API answers a bad value with a 500."""

from itertools import product

import pytest
from django.db import transaction

from datasets.actions.labels import Label, set_labels
from datasets.actions.uploads import stage
from datasets.actions.working import explicit
from tests.datasets.factories import make_dataset, post_file, rows_of

BAD = ["a\x00b", "9" * 30, "-1", "NaN", "9" * 5000]
FILTERS = {"q": "a", "column": "q", "tag": "t", "show": "repeats", "version": "1"}
PREVIEW = dict.fromkeys(["name", "mode", "encoding", "separator", "sheet", "header_row", "columns", "key"], "")


@pytest.fixture
def dataset(editor):
    dataset = make_dataset(editor.actor, [{"q": "a", "expected": "1"}, {"q": "b"}])
    proposal = {rows_of(editor)[1]["id"]: Label("2", confirmed=False)}
    set_labels(dataset, proposal, explicit(editor.actor), "proposed", overwrite=False, seen=None, actor=editor.actor)
    return dataset


def crashes(requests):
    """Sends each request once for each field and bad value, and undoes what it wrote."""
    found = []
    for send, address, fields in requests:
        for name, bad in product(fields, BAD):
            with transaction.atomic():
                try:
                    send(address, fields | {name: [bad] if isinstance(fields[name], list) else bad})
                except Exception as error:
                    found.append((address, name, bad[:5], repr(error)[:100]))
                transaction.set_rollback(True)
    return found


def test_pages(editor, dataset):
    get, post, here = editor.client.get, editor.client.post, dataset.get_absolute_url()
    one, two = rows_of(editor)
    row = {"c1": "x", "expected": "1", "weight": "1", "tags": "t", "revision": one["revision"]}
    review = {"row": two["id"], "revision": two["revision"], "do": "confirm", "expected": "3"}
    upload = stage(b"q,a\n1,2", "new.csv", actor=editor.actor).get_absolute_url()
    requests = [
        (get, here, FILTERS | {"page": "1"}),
        (get, f"{here}proposals/", {"from": "1"}),
        (get, f"{here}versions/changes/", {"before": "1", "after": "2"}),
        (post, f"{here}proposals/", review),
        (post, f"{here}rows/{one['id']}/", row),
        (post, f"{here}rows/", {"revisions": one["revision"], "what": "tag", "value": "t"}),
        (post, f"{here}settings/", {"do": "change", "column": "q", "name": "n"}),
        (post, f"{here}versions/1/", {"name": "n", "note": "n"}),
        (post, upload, PREVIEW | {"expected": "a", "metadata": ""}),
        (get, "/admin/datasets/row/", {"dataset": dataset.pk, "q": "a", "p": "1", "o": "", "tag": "t", "show": ""}),
        (post, "/admin/datasets/row/", {"action": "delete_rows", "_selected_action": one["revision"], "confirmed": 1}),
    ]
    assert crashes(requests) == []


def test_api(editor, dataset):
    get, post, here = editor.api.get, editor.api.post, "/api/v1/datasets/qa"
    one = rows_of(editor)[0]
    change = {"revision": one["revision"], "expected": "2", "weight": 1, "tags": ["t"]}
    requests = [
        (get, f"{here}/rows", FILTERS | {"cursor": "1_1", "limit": 1}),
        (get, f"{here}/changes", {"before": 1, "after": 2, "cursor": 0}),
        (editor.api.patch, f"{here}/rows/{one['id']}", change),
        (post, f"{here}/rows/delete", {"revisions": [one["revision"]]}),
        (
            lambda to, fields: post_file(editor, "q,a\n1,2", to=to, **fields),
            "import",
            PREVIEW | {"name": "new", "expected": "a"},
        ),
    ]
    assert crashes(requests) == []
