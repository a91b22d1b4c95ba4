from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connection

from prompts.actions import publish, restore
from prompts.models import Prompt
from tests.support.team import last_audit

ASK = [{"role": "user", "content": "Answer {{question}}"}]


def test_a_known_name_gets_its_next_version(editor):
    replies = [editor.api.post("/api/v1/prompts", {"name": "qa", "messages": ASK}) for _ in range(2)]
    assert [(reply.status_code, reply.json()["version"]) for reply in replies] == [(201, 1), (201, 2)]
    fetched = editor.api.get("/api/v1/prompts/qa").json()
    assert (fetched["version"], fetched["messages"], fetched["variables"]) == (2, ASK, ["question"])
    assert editor.api.get("/api/v1/audit").json()["results"][0]["details"]["after"] == {"version": 2}


def test_the_hash_covers_messages_model_and_params(editor):
    variants = [{}, {"model": "small"}, {"params": {"temperature": 0}}]
    hashes = {publish("qa", ASK, actor=editor.actor, **variant).version_hash for variant in variants}
    hashes.add(publish("qa", [{"role": "user", "content": "Hi"}], actor=editor.actor).version_hash)
    assert len(hashes) == 4


def test_the_hash_ignores_the_note_and_the_order_of_outer_keys(editor):
    first = publish("qa", ASK, actor=editor.actor, params={"temperature": 0, "seed": 1})
    turned = [dict(reversed(ASK[0].items()))]
    second = publish("qa", turned, actor=editor.actor, params={"seed": 1, "temperature": 0}, note="Again")
    assert first.version_hash == second.version_hash


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"messages": []}, "messages"),
        ({"messages": "Hello"}, "messages"),
        ({"messages": ["Hello"]}, "messages"),
        ({"messages": [{"role": "robot", "content": "x"}]}, "messages"),
        ({"messages": [{"role": ["user"], "content": "x"}]}, "messages"),
        ({"messages": [{"role": "user"}]}, "messages"),
        ({"messages": [{"role": "user", "content": 3}]}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "text", "text": 3}]}]}, "messages"),
        ({"messages": [{"role": "assistant", "tool_calls": 3}]}, "messages"),
        ({"messages": ASK * 501}, "messages"),
        ({"name": "a/b"}, "name"),
        ({"name": "n" * 121}, "name"),
        ({"model": "m" * 201}, "model"),
        ({"params": [1]}, "params"),
        ({"params": {"temperature": "hot"}}, "params"),
    ],
)
def test_a_bad_prompt_is_refused_by_field_and_nothing_is_saved(editor, body, field):
    reply = editor.api.post("/api/v1/prompts", {"name": "qa", "messages": ASK} | body)
    assert (reply.status_code, list(reply.json())) == (400, [field])
    assert not Prompt.objects.exists()


def test_a_nul_is_replaced_and_flagged(editor):
    version = publish("qa", [{"role": "user", "content": "a\x00b"}], actor=editor.actor)
    assert version.messages[0]["content"] == "a\ufffdb"
    assert last_audit("prompt.published").details["replaced_characters"]


def test_a_missing_version_is_not_found(editor):
    with pytest.raises(ValidationError) as refusal:
        publish("qa", ASK, actor=editor.actor).prompt.version(2)
    assert refusal.value.error_dict["version"][0].code == "not_found"


def test_a_grader_cannot_publish(grader):
    with pytest.raises(PermissionDenied):
        publish("qa", ASK, actor=grader.actor)


def test_a_version_cannot_be_saved_again(editor):
    with pytest.raises(TypeError):
        publish("qa", ASK, actor=editor.actor).save()


def test_restoring_writes_a_new_version_with_the_old_hash(editor):
    first = publish("qa", ASK, actor=editor.actor, model="small")
    publish("qa", ASK, actor=editor.actor)
    restored = restore(first, actor=editor.actor)
    assert (restored.number, restored.version_hash, restored.note) == (3, first.version_hash, "Restored from v1")


@pytest.mark.django_db(transaction=True)
def test_versions_published_at_once_each_get_a_number(editor):
    def one(_):
        try:
            return publish("qa", ASK, actor=editor.actor).number
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(one, range(6))) == [1, 2, 3, 4, 5, 6]


def test_a_prompt_cannot_be_named_so_as_to_be_served_for_anothers_id(editor, versions):
    reply = editor.api.post("/api/v1/prompts", {"name": str(versions[0].prompt_id), "messages": versions[0].messages})
    assert (reply.status_code, list(reply.json())) == (400, ["name"])
