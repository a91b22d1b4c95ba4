import json
from contextlib import contextmanager

import pytest
from django.core.exceptions import ValidationError
from django.db import connection

from tests.traces.sending import said, send, span, trace_id
from traces import listing
from traces.filters import Filter
from traces.models import MODELS
from traces.views.filtering import FilterForm


def where(field, op, value=None, key=None):
    return {"field": field, "op": op, "value": value, "key": key}


@pytest.mark.parametrize(
    ("level", "asked", "names"),
    [
        ("run", [where("agent", "is", "billing")], "bill"),
        ("span", [where("agent", "is", "billing")], "bill write"),
        ("conversation", [where("agent", "contains", "SUP")], "chat-1"),
        ("run", [where("status", "is", "error")], "bill"),
        ("span", [where("status", "is", "error")], "write"),
        ("span", [where("kind", "is", "llm"), where("model", "is_not", "local")], "think"),
        ("run", [where("model", "is_not", "local")], "support support"),
        ("run", [where("kind", "is", "tool"), where("span_name", "is", "think")], ""),
        ("conversation", [where("span_name", "is", "track")], "chat-1"),
        ("run", [where("conversation", "present")], "support support"),
        ("run", [where("conversation", "absent")], "bill"),
        ("run", [where("conversation", "is_not", "chat-1")], "bill"),
        ("span", [where("conversation", "is", "chat-1"), where("kind", "is", "tool")], "track"),
        ("span", [where("attribute", "is", 3, "retries"), where("attribute", "is", True, "cached")], "track"),
        ("span", [where("attribute", "is", 0.5, "load"), where("attribute", "at_least", 2, "retries")], "track"),
        ("span", [where("attribute", "below", 5, "input.value")], ""),
        ("span", [where("attribute", "is_not", 3, "retries"), where("user", "is", "ada")], "support support think"),
        ("run", [where("attribute", "present", key="retries")], "support"),
        ("run", [where("cost", "absent"), where("tokens", "at_least", 10.5)], "bill"),
        ("run", [where("duration_ms", "at_least", 3000)], "support"),
        ("run", [where("time", "since", "2026-03-01T23:30:20Z")], "bill"),
        ("run", [where("time", "since", "2026-03-02T19:30:20+20:00")], "bill"),
        ("run", "REFUND week", "support"),
        ("run", "退款", "support"),
        ("span", "timeout", "write"),
        ("span", "1234", "track"),
        ("span", "123", ""),
        ("span", "it's & | !(", ""),
        ("span", "?", ""),
        ("conversation", "parcel", "chat-1"),
        ("span", trace_id(3), "bill write"),
        ("run", f"{6:016x}", "bill"),
        ("run", "chat-1", "support support"),
    ],
)
def test_a_filter_finds_its_traffic_also_after_storage_or_a_form(traffic, project, level, asked, names):
    wanted = Filter.from_json({"level": level, "search" if isinstance(asked, str) else "conditions": asked})
    assert sorted(wanted.queryset(project).values_list("name", flat=True)) == names.split()
    assert Filter.from_json(json.loads(json.dumps(wanted.to_json()))) == wanted
    assert FilterForm.showing(wanted).filter == wanted


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        (where("colour", "is", "red"), "no field “colour”"),
        (where("cost", "contains", 1), "Cost .* takes these comparisons"),
        (where("cost", "below", "NaN"), "needs a number"),
        (where("time", "since", "yesterday"), "is not a time"),
        (where("attribute", "is", "x"), "Name the attribute"),
        (where("kind", "is", "robot"), "is one of: llm"),
        ([], "A condition is an object"),
    ],
)
def test_a_senseless_condition_is_explained(condition, cause):
    with pytest.raises(ValidationError, match=cause):
        Filter.from_json({"conditions": [condition]})


@pytest.mark.parametrize(
    ("search", "found", "passed_over"),
    [
        ("東京", "東京タワー", "京都の東にある"),
        ("ログイン", "ﾛｸﾞｲﾝできない", "グラスのワインとロースト"),
        ("猫", "黒猫です", "犬です"),
        ("مرحبا", "مَرْحَبًا بكم", "بكم"),
        ("café", "cafe\u0301", "cafe"),
        ("abc123", "ＡＢＣ１２３", "abc"),
        ("go", "Go™", "got"),
        ("किताब", "यह किताब।", "बात कि"),
    ],
)
def test_search_finds_words_of_any_script_and_no_others(editor, project, search, found, passed_over):
    send(editor, span(1, 0, said("", found), name="found"), span(2, 1, said("", passed_over)))
    assert [one.name for one in Filter("span", search).queryset(project)] == ["found"]


def test_another_projects_traffic_is_never_listed(traffic, outsider):
    assert outsider.api.get("/api/v1/traces", {"search": trace_id(1)}).json()["results"] == []


@pytest.mark.parametrize("search", ["", "odd"])
def test_pages_of_one_give_each_run_once_though_they_share_a_time(editor, monkeypatch, search):
    monkeypatch.setattr(listing, "NEARBY", dict.fromkeys(MODELS, 2))
    send(editor, *(span(1, 0, said("odd" * (n % 2), ""), trace=n, start=n // 4) for n in range(1, 12)))
    page, seen = {"next": f"/api/v1/traces?limit=1&search={search}"}, []
    while page["next"]:
        page = editor.api.get(page["next"]).json()
        seen += [run["trace_id"] for run in page["results"]]
    assert seen == [trace_id(n) for n in range(11, 0, -2 if search else -1)]


@pytest.fixture
def slow_search(editor, monkeypatch):
    """Runs 1 to 11, the odd ones to be found. The nearest three are searched, and the rest takes too long."""
    limit = listing._time_limit

    @contextmanager
    def too_slow(milliseconds):
        with limit(milliseconds):
            connection.cursor().execute("SELECT pg_sleep(5)")
            yield

    monkeypatch.setattr(listing, "NEARBY", dict.fromkeys(MODELS, 2))
    monkeypatch.setattr(listing, "_time_limit", too_slow)
    send(editor, *(span(1, 0, said("odd" * (n % 2), f"run {n}."), trace=n, start=n) for n in range(1, 12)))


def test_a_search_that_is_cut_short_says_so_and_goes_on(slow_search, viewer):
    first = viewer.api.get("/api/v1/traces?search=odd").json()
    assert [run["trace_id"] for run in first["results"]] == [trace_id(11), trace_id(9)]
    assert first["searched_to"] == first["results"][-1]["started_at"]
    rest = viewer.api.get(first["next"]).json()
    assert [run["trace_id"] for run in rest["results"]] == [trace_id(n) for n in (7, 5, 3, 1)]
    assert (rest["next"], rest["searched_to"]) == (None, None)


def test_a_page_that_is_cut_short_says_so_and_asks_for_the_rest(slow_search, viewer, project):
    address = f"{project.get_absolute_url()}traces/"
    first = viewer.client.get(f"{address}?search=odd").text
    assert "Still searching" in first
    assert "run 1." not in first
    assert 'hx-get="?search=odd&amp;whole=1"' in first
    whole = viewer.client.get(f"{address}?search=odd&whole=1", headers={"HX-Request": "true"}).text
    assert "Still searching" not in whole
    assert "run 1." in whole


def test_the_time_limit_ends_with_the_search(db):
    with listing._time_limit(50), connection.cursor() as cursor:
        cursor.execute("SHOW statement_timeout")
        assert cursor.fetchone() == ("50ms",)
    connection.cursor().execute("SELECT pg_sleep(0.06)")


def test_the_api_takes_conditions_as_json(traffic, viewer):
    asked = {"level": "span", "conditions": json.dumps([where("status", "is", "error")])}
    assert [each["error"] for each in viewer.api.get("/api/v1/traces", asked).json()["results"]] == ["Upstream timeout"]
    assert list(viewer.api.get("/api/v1/traces", {"conditions": "["}).json()) == ["conditions"]
