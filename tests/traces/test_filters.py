import json

import pytest
from django.core.exceptions import ValidationError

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
    assert sorted(each.name for each in MODELS[level].objects.all() if wanted.matches(each)) == names.split()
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


def test_another_projects_traffic_is_never_listed(traffic, outsider):
    assert outsider.api.get("/api/v1/traces", {"search": trace_id(1)}).json() == {"results": [], "next": None}


@pytest.mark.parametrize("search", ["", "odd"])
def test_pages_of_one_give_each_run_once_though_they_share_a_time(editor, monkeypatch, search):
    monkeypatch.setattr(listing, "NEARBY", 2)
    send(editor, *(span(1, 0, said("odd" * (n % 2), ""), trace=n, start=n // 4) for n in range(1, 12)))
    page, seen = {"next": f"/api/v1/traces?limit=1&search={search}"}, []
    while page["next"]:
        page = editor.api.get(page["next"]).json()
        seen += [run["trace_id"] for run in page["results"]]
    assert seen == [trace_id(n) for n in range(11, 0, -2 if search else -1)]


def test_the_api_takes_conditions_as_json(traffic, viewer):
    asked = {"level": "span", "conditions": json.dumps([where("status", "is", "error")])}
    assert [each["error"] for each in viewer.api.get("/api/v1/traces", asked).json()["results"]] == ["Upstream timeout"]
    assert list(viewer.api.get("/api/v1/traces", {"conditions": "["}).json()) == ["conditions"]
