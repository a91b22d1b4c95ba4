"""Datasets, ingests and prompts, over a connection that may fail."""

import numpy as np
import pandas as pd
import pytest
from evalsite_client import Client, EvalsiteError, Prompt, UnavailableError, ingesting
from hypothesis import given
from hypothesis import strategies as st

from prompts import templating


def outputs(count=12):
    return [{"item_position": at, "output": str(at + 1)} for at in range(count)]


def say(text):
    return [{"role": "user", "content": text}]


def staged(client, name, text):
    client.request("PUT", f"/prompts/{name}/labels/staging", {"version": client.push_prompt(name, say(text)).version})


@pytest.mark.parametrize(("part_bytes", "puts"), [(ingesting.PART_BYTES, 0), (150, 6)])
def test_lost_replies_make_one_experiment(relay, relayed, sums, monkeypatch, part_bytes, puts):
    monkeypatch.setattr(ingesting, "PART_BYTES", part_bytes)
    relay.loses_first_replies = True
    experiment = relayed.ingest_experiment(sums, iter(outputs()))
    methods = [method for method, _ in relay.requests]
    assert (methods.count("POST"), methods.count("PUT")) == (2, puts)
    assert [one["id"] for one in relayed.request("GET", "/experiments", dataset=sums)["results"]] == [experiment["id"]]
    assert experiment["columns"][0]["passed"] == 12


def test_a_post_with_no_key_is_not_sent_twice(relay, relayed):
    relay.loses_first_replies = True
    with pytest.raises(UnavailableError):
        relayed.push_prompt("lost", say("Hello"))
    assert relayed.request("GET", "/prompts/lost")["version"] == 1


def test_a_refusal_names_the_index_in_the_whole_list(relay, relayed, sums, monkeypatch):
    monkeypatch.setattr(ingesting, "PART_BYTES", 150)
    with pytest.raises(EvalsiteError, match=r"^outputs\[11\]: Give either output or error\.$") as raised:
        relayed.ingest_experiment(sums, [*outputs(11), {"item_position": 11}])
    assert (raised.value.status, list(raised.value.fields)) == (400, ["outputs[11]"])
    assert relay.requests[-1][0] == "DELETE"
    assert relayed.request("GET", "/experiments", dataset=sums)["results"] == []


def test_a_missing_or_wrong_key_is_explained_and_not_quoted(server, monkeypatch):
    monkeypatch.delenv("EVALSITE_API_KEY", raising=False)
    for key, message in {None: "Set EVALSITE_API_KEY", "wrong": "unknown or revoked", "a\nb": "no key has"}.items():
        with Client(server.url, key) as client, pytest.raises(EvalsiteError, match=message):
            client.get_rows("any")


def test_rows_come_back_as_they_went_over_several_pages(evalsite):
    rows = [{"id": f"{at:04}", "chat": [{"é": None}], "expected": {"n": at}} for at in range(1001)]
    assert evalsite.push_dataset("50% off? #1", rows)["rows"] == 1001
    assert [row["inputs"] | {"expected": row["expected"]} for row in evalsite.get_rows("50% off? #1")] == rows


def test_a_frame_goes_in_and_comes_out(evalsite):
    columns = {"n": pd.array([2**60 + 1, None]), "x": [0.5, np.nan], "on": pd.to_datetime(["2026-03-01", None])}
    evalsite.push_dataset("frame", pd.DataFrame(columns | {"gold": ["007", "b"]}), expected="gold")
    frame = evalsite.get_frame("frame")
    assert frame.to_dict("records") == [
        {"n": 2**60 + 1, "x": 0.5, "on": "2026-03-01T00:00:00", "expected": "007"},
        {"n": None, "x": None, "on": None, "expected": "b"},
    ]
    assert evalsite.push_dataset("frame", frame)["unchanged"] == 2


def test_a_file_is_read_by_the_server_as_on_any_other_path(evalsite, tmp_path):
    (tmp_path / "cities.csv").write_bytes(b"\xef\xbb\xbfcity,answer\nOslo,Norway")
    evalsite.push_dataset("cities", tmp_path / "cities.csv", expected="answer")
    assert [(row["inputs"], row["expected"]) for row in evalsite.get_rows("cities")] == [({"city": "Oslo"}, "Norway")]


def test_a_prompt_is_cached_until_it_is_too_old(evalsite):
    staged(evalsite, "cached", "One")
    evalsite.get_prompt("cached", label="staging").messages.clear()
    staged(evalsite, "cached", "Two")
    assert evalsite.get_prompt("cached", label="staging").messages == say("One")
    assert evalsite.get_prompt("cached", label="staging", max_age=0).messages == say("Two")
    with pytest.raises(EvalsiteError, match="no version with the label “production”"):
        evalsite.get_prompt("cached")


def test_a_prompt_is_served_while_the_server_is_down_also_after_a_restart(relay, key, tmp_path, caplog):
    with Client(relay.url, key, cache_dir=tmp_path) as client, Client(relay.url, key, cache_dir=tmp_path) as restarted:
        staged(client, "steady", "One")
        prompt = client.get_prompt("steady", label="staging")
        relay.down, relay.requests = True, []
        assert client.get_prompt("steady", label="staging", max_age=0) == prompt
        assert [restarted.get_prompt("steady", label="staging") for _ in range(3)] == [prompt] * 3
        assert len(relay.requests) == len(caplog.records) == 2
    with Client(relay.url, "another", cache_dir=tmp_path) as stranger, pytest.raises(UnavailableError):
        stranger.get_prompt("steady", label="staging")


@pytest.mark.parametrize("status", [302, 400, 403, 404])
def test_a_proxys_own_refusal_does_not_take_a_prompt_away(relay, relayed, status):
    staged(relayed, "proxied", "One")
    prompt = relayed.get_prompt("proxied", label="staging")
    relay.down, relay.status_when_down = True, status
    assert relayed.get_prompt("proxied", label="staging", max_age=0) == prompt


def test_a_revoked_key_is_served_no_prompt(server, evalsite):
    staged(evalsite, "revoked", "One")
    made = evalsite.request("POST", "/keys", {"name": "short-lived", "role": "viewer"})
    with Client(server.url, made["key"]) as client:
        client.get_prompt("revoked", label="staging")
        evalsite.request("DELETE", f"/keys/{made['id']}")
        with pytest.raises(EvalsiteError, match="revoked"):
            client.get_prompt("revoked", label="staging", max_age=0)


def test_a_removed_label_is_not_served(evalsite):
    staged(evalsite, "gone", "One")
    evalsite.get_prompt("gone", label="staging")
    evalsite.request("DELETE", "/prompts/gone/labels/staging")
    for max_age in (0, 60):
        with pytest.raises(EvalsiteError, match="no version"):
            evalsite.get_prompt("gone", label="staging", max_age=max_age)


def test_pushing_the_same_prompt_makes_no_version(evalsite):
    pushes = [say("One"), [{"content": "One", "role": "user"}], say("Two")]
    assert [evalsite.push_prompt("same", one, params={"temperature": 0}).version for one in pushes] == [1, 1, 2]


@given(
    st.lists(st.sampled_from(["{{", "}}", "{", "}", "a", " ", "b c", '"', "\n", "{{a}}"])).map("".join),
    st.recursive(st.none() | st.booleans() | st.text("é{}a\\"), lambda inner: st.dictionaries(st.just("k"), inner)),
)
def test_a_prompt_compiles_as_it_does_on_the_server(template, value):
    messages = [*say(template), *say([{"type": "text", "text": template}])]
    values = dict.fromkeys(templating.variables(messages), value)
    assert Prompt("p", 1, "", messages, "", {}, []).compile(values) == templating.compile_messages(messages, values)
