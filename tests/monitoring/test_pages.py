import json
import re

import pytest

from evals.actions import save_eval
from monitoring.actions.grading import correct
from monitoring.actions.watching import change_watch
from monitoring.models import Result, Round, Watch
from tests.monitoring.support import answers, at_rest, contains, judge, publish
from tests.traces.sending import said, send, span, trace_id

CONTAINS_NO = {"steps": [{"kind": "contains", "options": {"value": "no"}}]}
SETTINGS = {"sampling": "12.5", "amount": "2", "unit": "days", "field": "kind", "key": "", "op": "is", "value": "llm"}


@pytest.fixture
def home(editor, pump):
    saved = publish(editor)
    answers(editor, "yes", "<b>no</b>")
    at_rest()
    return saved.get_absolute_url()


def words(reply):
    return " ".join(reply.text.split())


def test_members_see_the_pages_and_outsiders_do_not(viewer, outsider, home):
    for address in (
        f"{home}results/",
        f"{home}live/",
        f"{home}live/preview/",
        Result.objects.last().get_absolute_url(),
    ):
        page = viewer.client.get(address)
        assert (page.status_code, outsider.client.get(address).status_code) == (200, 404)
        assert not [one for one in ("<b>no", "Mark as wrong", "Save settings") if one in page.text]


def test_settings_are_saved_by_editors(editor, grader, home):
    assert [who.client.post(f"{home}live/", SETTINGS).status_code for who in (grader, editor)] == [403, 302]
    watch = Watch.objects.get()
    assert (watch.sampling, watch.rescore_hours, str(watch.wanted.conditions[0])) == (0.125, 48, "Span kind is llm")


def test_a_refused_form_keeps_what_was_typed(editor, home):
    page = editor.client.post(f"{home}live/", SETTINGS | {"value": "poem"}).text
    assert all(part in page for part in ('value="poem"', 'value="12.5"', "Span kind is one of"))


def test_a_refused_go_ahead_keeps_what_was_typed(editor, provider, home):
    publish(editor, check=judge())
    page = editor.client.post(f"{home}live/go-ahead/2/", {"daily_cap": -3, "daily_unpriced_calls": 77}).text
    assert all(part in page for part in ('value="-3"', 'value="77"', "greater than or equal to 0"))
    assert Watch.objects.get().needs_go_ahead


def test_a_result_opens_the_editor_on_its_own_trace(editor, home):
    send(editor, span(7, 0, said("?", "maybe"), trace=9, start=-99))
    at_rest()
    result = Result.objects.latest("pk")
    [address] = re.findall(r'href="(\S*edit/\?trace=\w+)"', editor.client.get(result.get_absolute_url()).text)
    assert editor.client.get(address).context["trial"].picked == str(result.target_id)


def test_the_save_dialog_says_what_would_change(editor, home):
    text = words(editor.client.post(f"{home}impact/", {"graph": json.dumps(CONTAINS_NO)}))
    assert "Of 2 verdicts in the last 30 days, <b>2 would change</b> (1 pass to fail, 1 fail to pass)" in text
    assert Result.objects.first().get_absolute_url() in text


def test_a_long_replay_goes_on_by_itself_until_it_has_all(editor, home, monkeypatch):
    monkeypatch.setattr("monitoring.impact.PART", 1)
    graph = {"graph": json.dumps(CONTAINS_NO)}
    first = words(editor.client.post(f"{home}impact/", graph))
    assert "Of the newest 1 of 2 verdicts" in first
    last = first
    while following := re.search('hx-post="(.*?)"', last):
        last = words(editor.client.post(following[1], graph))
    assert "Of 2 verdicts in the last 30 days, <b>2 would change</b>" in last
    assert last.count("<li>") == 2


def test_an_empty_list_of_results_reloads_once_there_are_some(editor, pump):
    address = f"{publish(editor).get_absolute_url()}results/?awaiting"
    assert editor.client.get(address).status_code == 204
    answers(editor, "yes")
    at_rest()
    assert editor.client.get(address)["HX-Refresh"] == "true"


def test_rescoring_leads_to_its_progress(editor, home):
    reply = editor.client.post(f"{home}rescore/", {"amount": 1, "unit": "runs"})
    assert reply["HX-Redirect"] == f"{home}versions/"


def test_the_list_of_evals_says_which_are_live(editor, provider, home):
    publish(editor, "costly", check=judge())
    rows = editor.client.get("/p/support/evals/").text.split("<tr>")[2:]
    assert sorted(("Live</a>" in row, "Needs the go-ahead" in row) for row in rows) == [(False, True), (True, False)]


def test_the_test_panel_says_when_the_filter_would_skip(editor, home):
    change_watch(Watch.objects.get().eval, filter={"search": "yes"}, actor=editor.actor)
    pages = [
        editor.client.get(f"{home}would-skip/", {"target": one.target_id}) for one in Result.objects.order_by("at")
    ]
    assert ["filter would skip this trace in production" in page.text for page in pages] == [False, True]


def test_a_go_ahead_holds_only_for_the_window_that_was_shown(editor, provider, home):
    publish(editor, check=judge())
    asked = words(editor.client.post(f"{home}rescore/", {"amount": 1, "unit": "runs"}))
    assert "Re-scoring the last 1 run calls a judge, at your provider’s cost." in asked
    shown = Round.objects.get(rescoring=True)
    editor.client.post(f"{home}rescore/", {"amount": 2, "unit": "runs", "confirm": shown.pk})
    assert list(Round.objects.filter(rescoring=True).values_list("job", "last_runs")) == [(None, 2)]


def test_results_marked_wrong_are_shown_to_the_authoring_model(editor, provider, mock, home):
    correct(Result.objects.get(verdict="failed"), "passed", "Bold is fine", actor=editor.actor)
    mock.answer = lambda request: json.dumps(CONTAINS_NO)
    assert "1 case" in editor.client.get(f"{home}mend/").text
    draft = editor.api.post("/api/v1/evals/tone/mend", {"provider": "local", "model": "m"}).json()
    assert (draft["author"], draft["version"], draft["production"]) == ("authoring", 2, 1)
    assert "Bold is fine" in json.dumps(mock.requests[0])


@pytest.mark.parametrize(("check", "status"), [({"check": "exact_match"}, "off"), (contains("yes"), "live")])
def test_the_page_leaves_a_scorer_for_experiments_offline(editor, check, status):
    saved = save_eval("tone", check=check, actor=editor.actor).eval
    editor.client.post(f"{saved.get_absolute_url()}versions/1/production/")
    assert Watch.objects.get().status == status


def test_the_list_of_runs_shows_the_worst_verdict_on_each_ones_spans(editor, home):
    send(editor, span(2, 1, said("?", "yes"), trace=2))
    at_rest()
    rows = editor.client.get(f"{editor.actor.project.get_absolute_url()}traces/").context["rows"]
    shown = {run.trace_id: [score.verdict for score in scores] for run, scores in rows}
    assert shown == {trace_id(1): ["passed"], trace_id(2): ["failed"]}
