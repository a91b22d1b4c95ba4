"""Values that JSON can spell and little else can hold, in each place of the API's requests."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from rest_framework.test import APIClient

from tests.access.bodies import BODIES, JUDGE
from tests.access.samples import MESSAGES, furnish
from tests.bad_input.fuzz import EXAMPLES
from tests.datasets.factories import make_dataset, rows_of
from tests.monitoring.support import publish

# Nesting that is past the limit, and nesting that only just parses.
ODD = ["[" * 100 + "]" * 100, '{"a":' * 900 + "1" + "}" * 900, "1e999", "9" * 4000, '"\\ud800\\u0000"']
PLACE = "the odd one"
OUTPUT = {"item_position": 0, "output": "2", "metadata": {"a": 1}, "scores": {"a": 1}, "tool_calls": [{"id": "a"}]}
TRIED = {"output": "1", "input": 1, "expected": 1, "metadata": {"a": 1}, "scores": {"a": 1}, "cost": 1}
CONDITION = {"field": "attribute", "key": "a", "op": "at_least", "value": 1}
MORE = [
    ("POST", "/api/v1/prompts", {"name": "new", "messages": MESSAGES, "params": {"seed": 1, "extra": 1}}),
    ("POST", "/api/v1/datasets/{dataset}/rows", {"rows": [{"inputs": {"q": 1}, "expected": 1, "weight": 1}]}),
    ("POST", "/api/v1/experiments/ingest", {"dataset": "<dataset>", "outputs": [OUTPUT], "spending_cap": 1}),
    ("POST", "/api/v1/scorers/try", TRIED | {"scorer": {"check": "number"}}),
    ("POST", "/api/v1/agents/{agent}/try", {"inputs": {"q": 1}}),
    ("POST", "/api/v1/playground/answer", JUDGE | {"messages": MESSAGES, "variables": {"q": 1}, "params": {"a": 1}}),
    ("PATCH", "/api/v1/evals/{eval}/live", {"filter": {"conditions": [CONDITION]}}),
]


def places(value):
    """The value with each of its leaves in turn replaced."""
    if isinstance(value, dict):
        return [value | {key: changed} for key in value for changed in places(value[key])]
    return [[changed, *value[1:]] for changed in places(value[0])] if isinstance(value, list) else [PLACE]


@pytest.mark.slow
def test_no_odd_value_breaks_an_endpoint(pump, mock, admin):
    samples = furnish(admin, mock, "zebra")
    api = APIClient(headers={"Authorization": f"Bearer {admin.key}"})

    def send(method, address, text):
        for name, value in samples.items():
            address, text = (part.replace(f"<{name}>", str(value)) for part in (address, text))
        with transaction.atomic():
            try:
                return api.generic(method, address.format_map(samples), text, "application/json").status_code
            except Exception as error:
                return repr(error)[:100]
            finally:
                transaction.set_rollback(True)

    def walk():
        found = [
            (address, said)
            for method, address, body in MORE
            if (said := send(method, address, json.dumps(body))) not in (200, 201)
        ]
        for method, address, body in [*MORE, *(one for one in BODIES if EXAMPLES and isinstance(one[2], dict))]:
            for text in map(json.dumps, places(body)):
                for odd in ODD:
                    if isinstance(said := send(method, address, text.replace(f'"{PLACE}"', odd)), str):
                        found.append((address, text[: text.index(PLACE)][-25:], odd[:6], said))
        connection.close()
        return found

    with ThreadPoolExecutor(1) as thread:
        found = thread.submit(walk).result()
    assert not found, "\n".join(map(str, found))


@pytest.mark.parametrize("odd", [*ODD, "[" * 5000], ids=lambda odd: f"{odd[:3]} {len(odd)}")
def test_no_odd_value_breaks_a_form_or_a_query(editor, odd):
    saved, dataset = publish(editor, level="span"), make_dataset(editor.actor, [{"q": [1], "expected": [1]}])
    (row,), here = rows_of(editor), saved.get_absolute_url()
    prompt = {"name": "new", "base": 0, "role": "user", "content": "Hi", "temperature": odd, "tools": odd}
    replies = [
        editor.api.get("/api/v1/traces", {"conditions": odd}),
        editor.client.post(f"{here}impact/", {"graph": odd}),
        editor.client.post(f"{here}trust/known-cases/", {"graph": odd}),
        editor.client.post("/p/support/prompts/new/", prompt),
        editor.client.post(
            f"{dataset.get_absolute_url()}rows/{row['id']}/",
            {"c1": odd, "expected": odd, "weight": "1", "revision": row["revision"]},
        ),
    ]
    assert {reply.status_code for reply in replies} <= {200, 302, 400, 422}
