import json

import pytest

from datasets.models import Row
from tests.datasets.factories import make_dataset

CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
CHAT = [
    {"content": "Be\r\nbrief.", "role": "system"},
    {"role": "user", "name": "ana", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": ""},
    {"role": "critic", "content": "Fine."},
    {"role": "user", "content": "Where is it?"},
]


@pytest.fixture
def dataset(editor):
    return make_dataset(editor.actor, [{"messages": CHAT}])


def save_with_last(editor, dataset, last):
    row, key = dataset.rows.get(), dataset.keys[0]
    url = f"{dataset.get_absolute_url()}rows/{row.scenario}/"
    roles, texts = zip(*editor.client.get(url).context["form"][key].value()[:-1], last, strict=True)
    assert roles[:-1] == ("system", "json", "json", "json", "json")
    return editor.client.post(
        url, {"revision": row.pk, f"{key}-listed": "", f"{key}-role": roles, f"{key}-content": texts}
    )


def test_editing_one_message_keeps_the_others_exactly(editor, dataset):
    save_with_last(editor, dataset, ("user", "Where was it?"))
    [saved] = Row.objects.current().get().values.values()
    assert json.dumps(saved) == json.dumps([*CHAT[:-1], {"role": "user", "content": "Where was it?"}])


@pytest.mark.parametrize(("typed", "cause"), [("{oops", "Message 6 cannot be read"), ("[77]", "an object with a role")])
def test_a_bad_message_is_refused_and_kept(editor, dataset, typed, cause):
    page = save_with_last(editor, dataset, ("json", typed)).text
    assert cause in page
    assert f"{typed}</textarea>" in page
