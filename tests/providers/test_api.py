import pytest

from history.models import AuditEntry
from providers.actions import create_provider, create_recorded_provider
from providers.models import RATES, Provider
from tests.support.provider import Answer, failure
from tests.support.team import last_audit

URL = "/api/v1/providers"
KEY = "sk-very-secret-0123456789"


def send(member, method, path="", **body):
    return getattr(member.api, method)(URL + path, body, format="json")


def test_an_admin_adds_a_provider_whose_key_is_seen_nowhere(admin, mock):
    reply = send(admin, "post", name="local", kind="openai", base_url=mock.url + "/", api_key=KEY)
    assert (reply.status_code, reply.data["base_url"], reply.data["has_key"]) == (201, mock.url, True)
    assert Provider.objects.get().decrypt_key() == KEY
    assert last_audit("provider.created").target == "local"
    assert KEY not in str([reply.data, list(Provider.objects.values()), list(AuditEntry.objects.values())])


@pytest.mark.parametrize(
    "change",
    [
        {"name": "local"},
        {"name": "a/b"},
        {"kind": "recorded"},
        {"base_url": "localhost"},
        {"api_key": "one\r\nX-Two: 2"},
        {"api_key": "ключ"},
        {"max_concurrency": 0},
        {"timeout_seconds": 10**12},
    ],
)
def test_a_bad_field_is_named(admin, provider, change):
    reply = send(admin, "post", **{"name": "other", "base_url": provider.base_url} | change)
    assert (reply.status_code, list(reply.data)) == (400, list(change))


@pytest.mark.parametrize(
    ("method", "path"),
    [("post", ""), ("patch", "/local"), ("delete", "/local"), ("post", "/local/test"), ("post", "/local/prices")],
)
def test_only_admins_write(approver, provider, method, path):
    assert send(approver, method, path).status_code == 403


def test_another_projects_provider_is_not_found(outsider, provider):
    assert outsider.api.get(f"{URL}/{provider.pk}").status_code == 404
    assert outsider.api.get(URL).data["results"] == []


def test_the_list_takes_a_fixed_number_of_queries(viewer, admin, mock, django_assert_num_queries):
    for name in "abc":
        create_provider(name=name, base_url=mock.url, actor=admin.actor)
    api = viewer.api
    with django_assert_num_queries(4):
        assert [each["name"] for each in api.get(URL).data["results"]] == ["a", "b", "c"]


def test_a_new_url_asks_for_the_key_again(admin, provider):
    send(admin, "patch", "/local", api_key=KEY)
    assert send(admin, "patch", "/local", base_url=provider.base_url + "/", max_concurrency=2).data["has_key"]
    moved = provider.base_url + "/other"
    assert list(send(admin, "patch", "/local", base_url=moved).data) == ["api_key"]
    reply = send(admin, "patch", "/local", base_url=moved, api_key="")
    assert (reply.data["has_key"], reply.data["known_models"], reply.data["max_concurrency"]) == (False, [], 2)


def test_recorded_answers_cannot_be_changed(admin, mock):
    create_recorded_provider("sample", "m", {}, actor=admin.actor)
    assert send(admin, "patch", "/sample", kind="openai", base_url=mock.url).status_code == 400
    assert send(admin, "post", "/sample/test").status_code == 400


def test_a_test_keeps_the_list_of_models(admin, provider, mock):
    mock.models = Answer({"data": [{"id": "b"}, {"id": "a\x00"}]})
    assert send(admin, "post", "/local/test").data["message"] == "Connected. “local” lists 2 models."
    assert Provider.objects.get().known_models == ["a\ufffd", "b"]
    assert mock.requests == []


def test_a_test_with_a_model_proves_the_key(admin, provider, mock):
    mock.answer = lambda request: failure(401)
    reply = send(admin, "post", "/local/test", model="strong").data
    assert not reply["ok"]
    assert "refused the API key" in reply["message"]


def test_a_test_calls_a_model_as_what_it_is(admin, provider, mock):
    provider.prices.create(model="piper", types=["tts"])
    assert all(
        send(admin, "post", "/local/test", model=name).data["ok"] for name in ("piper", "whisper-1", "gpt-image-2")
    )
    assert mock.paths[1::2] == ["/v1/audio/speech", "/v1/audio/transcriptions", "/v1/images/generations"]


def test_a_model_that_answers_is_known_even_if_the_server_lists_none(admin, provider, mock):
    mock.models = failure(404)
    assert not send(admin, "post", "/local/test").data["ok"]
    reply = send(admin, "post", "/local/test", model="mine").data
    assert (reply["ok"], reply["known_models"]) == (True, ["mine", "strong", "weak"])
    mock.models = Answer({"data": [{"id": "strong"}]})
    assert send(admin, "post", "/local/test", model="strong").data["known_models"] == ["strong"]


def test_prices_are_set_replaced_and_removed(admin, provider):
    send(admin, "post", "/local/prices", model="a/b", input=1, output=2, cached_input=0.5)
    send(admin, "post", "/local/prices", model="a/b", input=3, output=4)
    prices = admin.api.get(f"{URL}/local").data["prices"]
    assert prices == [dict.fromkeys(RATES) | {"model": "a/b", "types": [], "input": 3, "output": 4}]
    assert [send(admin, "delete", "/local/prices?model=a/b").status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize("price", [-1, "nan", "inf", "cheap"])
def test_a_bad_price_is_refused(admin, provider, price):
    assert list(send(admin, "post", "/local/prices", model="m", input=price, output=1).data) == ["input"]


def test_an_unused_provider_can_be_deleted(admin, provider):
    assert send(admin, "delete", "/local").status_code == 204
    assert not Provider.objects.exists()


def test_a_model_is_offered_for_each_type_that_it_has(admin, provider):
    Provider.objects.update(known_models=["strong", "openai/whisper-tiny", "tts-1", "gpt-image-2", "watts-up"])
    send(admin, "post", "/local/prices", model="omni", types=["llm", "stt"])
    send(admin, "post", "/local/prices", model="piper", characters=0)
    assert admin.api.get(f"{URL}/local").data["models"] == {
        "llm": ["omni", "strong", "watts-up"],
        "tts": ["piper", "tts-1"],
        "stt": ["omni", "openai/whisper-tiny"],
        "image": ["gpt-image-2"],
    }


@pytest.mark.parametrize(
    ("entry", "field"),
    [
        ({"input": 1}, "output"),
        ({"cached_input": 1}, "input"),
        ({"types": ["x"]}, "types[0]"),
        ({"minute": 1}, "types"),
    ],
)
def test_half_a_price_or_a_type_that_the_api_lacks_is_refused(admin, provider, entry, field):
    Provider.objects.update(kind="anthropic")
    refusal = send(admin, "post", "/local/prices", model="m", **entry)
    assert (refusal.status_code, list(refusal.data)) == (400, [field])
