import pytest

from tests.experiments.factories import ingest, make_sums
from tests.traces.sending import said, send, span, trace_id
from traces.listeners import Score
from traces.models import Conversation
from traces.views.showing import shown_tools

HOME = "/p/support/traces/"
RUN = f"{HOME}{trace_id(1)}/"


@pytest.mark.parametrize(("path", "queries"), [("", 10), ("spans/", 9), ("conversations/", 9), (f"{trace_id(1)}/", 10)])
def test_queries_do_not_grow_with_the_traffic(editor, django_assert_num_queries, path, queries):
    send(editor, *(span(n, n - 1, said("a", "b", session_id=t), trace=t) for t in range(1, 9) for n in range(1, 9)))
    client = editor.client
    with django_assert_num_queries(queries):
        assert client.get(HOME + path).status_code == 200


def test_table_and_time_filter_are_in_the_readers_zone(editor):
    send(editor, span(1))
    editor.client.cookies["evalsite_zone"] = "Europe/Helsinki"
    day = {"field": "time", "value": "2026-03-02"}
    assert "2 Mar 2026, 01:30 EET" in editor.client.get(HOME, day | {"op": "since"}).text
    assert "No run matches" in editor.client.get(HOME, day | {"op": "before"}).text


def test_a_big_value_is_a_preview_and_a_size_until_asked_for(editor):
    picture = "data:image/png;base64," + "A" * 5_000_000
    send(editor, span(1, 0, said("Draw", picture)))
    for path in (HOME, RUN, f"{RUN}?span={1:016x}"):
        page = editor.client.get(path).text
        assert len(page) < 50_000
        assert "5,000,022 characters" in page
    assert editor.client.get(f"{RUN}{1:016x}/output/").text == picture


def test_a_link_to_a_span_opens_its_page_of_a_long_waterfall(editor):
    send(editor, *(span(number, number - 1, start=number) for number in range(1, 1500)))
    page = editor.client.get(RUN, {"span": f"{1400:016x}"}).text
    assert f'value="{1400:016x}" checked autofocus' in page
    assert '"Levels deep">1399<' in page


def test_offered_tools_show_by_name():
    schema = {"name": "search", "description": "Finds pages", "parameters": {"properties": {"query": {}, "top": {}}}}
    tools = shown_tools([{"type": "function", "function": schema}, {"name": "stop"}, None])
    assert tools.pairs == [("search(query, top)", "Finds pages"), ("stop()", ""), ("Unnamed()", "")]


def test_a_refused_filter_keeps_what_was_typed(traffic, viewer):
    page = viewer.client.get(HOME, {"field": "cost", "op": "below", "value": "cheap"}).text
    assert "needs a number" in page
    assert 'value="cheap"' in page


def test_scores_show_at_every_level(traffic, viewer, listener):
    paths = {"span": ["spans/", f"{trace_id(1)}/"], "run": ["", f"{trace_id(1)}/"]}
    paths["conversation"] = ["conversations/", f"conversations/{Conversation.objects.get().pk}/"]
    assert all(f"Polite {level}" in viewer.client.get(HOME + path).text for level in paths for path in paths[level])
    [result] = viewer.api.get(f"/api/v1/traces/{trace_id(1)}").json()["spans"][0]["results"]
    assert result.items() >= {"eval": "Polite span", "version": 2, "verdict": "passed", "rescored": False}.items()


def test_a_list_shows_an_evals_newest_version_unless_one_is_searched_for(traffic, viewer, listener, monkeypatch):
    monkeypatch.setattr("traces.listeners.LISTENERS", [listener])
    listener.scores = lambda level, ids: {pk: [Score("tone", 2, "passed"), Score("tone", 1, "failed")] for pk in ids}
    searched = {"field": "eval", "key": "tone", "op": "is", "value": "failed"}
    pages = [viewer.client.get(HOME, query).text for query in ({}, searched)]
    assert [("</bdi> v1" in page, "</bdi> v2" in page) for page in pages] == [(False, True), (True, True)]


def test_a_tools_preview_is_no_json(traffic, viewer):
    assert ">order: 1234<" in viewer.client.get(f"{HOME}spans/").text


def test_a_trace_leads_back_to_the_experiment_that_it_was_opened_from(pump, traffic, editor):
    make_sums(editor, 1)
    run = ingest(editor, ["2"], name="ci-7")
    assert f'href="{run["url"]}" dir="auto">ci-7<' in editor.client.get(RUN, {"experiment": run["id"]}).text


def test_an_outsider_finds_nothing(traffic, outsider):
    paths = [f"{trace_id(1)}/", f"{trace_id(1)}/{1:016x}/input/", f"conversations/{Conversation.objects.get().pk}/"]
    assert {outsider.client.get(f"/p/elsewhere/traces/{path}").status_code for path in paths} == {404}
