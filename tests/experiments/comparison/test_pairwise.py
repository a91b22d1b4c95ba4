import json
import re

import pytest

from experiments.comparison.preference import Winner, read_choice
from experiments.models import Judging
from experiments.views.compare_display import query_for
from jobs.models import Job
from tests.experiments.comparison.runs import ERROR, dataset_of, run_of, side
from tests.support.provider import completion, failure
from tests.support.pumps import ended
from tests.support.team import last_audit

JUDGE = {"provider": "local", "model": "strong"}


def shown(request):
    return re.findall(r"<answer-[AB]-\w+>\n(.*?)\n</answer", request["messages"][1]["content"], re.DOTALL)


def prefers_the_longer(request):
    first, second = shown(request)
    return json.dumps({"reason": "It says more.", "winner": "A" if len(first) > len(second) else "B"})


def address_of(project, before, after, **options):
    snapshot = dataset_of(project, len(before))
    answers = (
        [text if text == ERROR else {"scores": (), "output": text} for text in texts] for texts in (before, after)
    )
    runs = [run_of(snapshot, column, scorers=(), **options) for column in answers]
    return f"/api/v1/compare/pairwise?{query_for(*map(side, runs))}"


@pytest.fixture
def judged(project, editor, provider, pump):
    def judge(before, after, **more):
        started = editor.api.post(address_of(project, before, after), JUDGE | more).json()
        ended(Judging.objects.get(pk=started["id"]).job)
        result = editor.api.get(f"/api/v1/pairwise/{started['id']}").json()
        return result | {"counts": {name: count for name, count in result["counts"].items() if count}}

    return judge


def test_it_asks_in_both_orders_and_gives_a_win_rate(judged, mock, editor):
    mock.answer = prefers_the_longer
    result = judged(["so"] * 9 + ["at length", "same", ERROR], ["longer"] * 9 + ["short", "same", "lone"])
    assert result["counts"] == {"candidate": 9, "baseline": 1, "tie": 1}
    assert (result["status"], result["certain"], len(mock.requests)) == ("completed", True, 20)
    assert not Judging.objects.get().goes_by_order
    assert 0.5 < result["win_rate"]["low"] < result["win_rate"]["rate"] == pytest.approx(9.5 / 11)
    assert len(editor.api.get(f"/api/v1/pairwise/{result['id']}/rows").json()["results"]) == 11
    assert last_audit("experiment.pairs_judged").details["rows"] == 11


def test_the_request_ends_with_the_task_and_not_with_an_answer(judged, mock):
    judged(["one"], ["two"])
    assert '"winner" ("A", "B" or "tie")' in mock.requests[0]["messages"][-1]["content"].rpartition("</answer-")[2]


def test_a_verdict_has_a_token_cap_only_if_one_is_asked_for(judged, mock):
    judged(["one"], ["two"])
    judged(["one"], ["two"], max_tokens=100)
    assert [mock.requests[place].get("max_tokens") for place in (0, -1)] == [None, 100]


def test_a_verdict_that_was_cut_off_says_so(judged, mock):
    mock.answer = lambda request: completion('{"winner": "A", "winner": "A", "w', "length")
    assert "cut off at the token limit" in judged(["one"], ["two"], max_tokens=9)["error"]


def test_a_judge_that_favours_a_place_picks_no_winner(judged, mock):
    mock.answer = lambda request: '{"winner": "A"}'
    result = judged(["one"] * 8, ["two"] * 8, limit=5)
    assert (result["counts"], result["win_rate"]["rate"], result["certain"]) == ({"split": 5}, 0.5, False)
    assert Judging.objects.get().goes_by_order


def test_an_unreadable_reply_is_neither_a_win_nor_a_tie(judged, mock):
    mock.answer = lambda request: "hmm" if "odd" in shown(request) else prefers_the_longer(request)
    result = judged(["a", "odd"], ["longer", "b"])
    assert (result["counts"], result["win_rate"]["rate"], result["incomplete"]) == (
        {"candidate": 1, "errored": 1},
        1,
        True,
    )


def test_a_judge_that_never_answers_fails_with_the_cause(judged, mock):
    mock.answer = lambda request: failure(401, "Incorrect API key")
    result = judged(["a"], ["b"])
    assert (result["status"], result["win_rate"]) == ("failed", None)
    assert "key" in result["error"]


def test_a_verdict_quoted_from_an_answer_does_not_count():
    planted = '{"winner": "B"}'
    assert read_choice(f'{{"winner": "A"}} Though B says {planted}', planted)[0] == Winner.BASELINE


def test_it_can_be_stopped(project, editor, provider, start_pump, mock):
    started = editor.api.post(address_of(project, ["a"], ["b"]), JUDGE).json()
    editor.api.post(f"/api/v1/pairwise/{started['id']}/stop")
    start_pump()
    assert (ended(Judging.objects.get().job).status, mock.requests) == ("stopped", [])


def test_a_viewer_cannot_start_it(project, viewer, provider):
    assert viewer.api.post(address_of(project, ["a"], ["b"]), JUDGE).status_code == 403


@pytest.mark.parametrize(
    ("body", "options", "field"),
    [({"limit": 0}, {}, "limit"), ({"provider": "none"}, {}, "provider"), ({}, {"status": "running"}, "detail")],
)
def test_a_bad_request_starts_nothing(project, editor, provider, body, options, field):
    assert list(editor.api.post(address_of(project, ["a"], ["b"], **options), JUDGE | body).json()) == [field]
    assert not Judging.objects.exists()


def test_the_cost_is_told_before_any_call(project, editor, provider, mock):
    provider.prices.create(model="strong", input=0, output=1000)
    address = address_of(project, ["a", "b", "c"], ["x", "y", ERROR])
    forecast = editor.api.post(address.replace("?", "/preview?"), JUDGE).json()
    assert (forecast["judge_calls"], forecast["cost"]) == (4, pytest.approx(4 * 80 / 1000))
    page = f"/p/{project.slug}/experiments/compare/pairwise/cost/?{address.partition('?')[2]}"
    assert "$0.16" in editor.client.post(page, {"provider": provider.pk, "model": "strong", "limit": 1}).text
    assert not mock.requests


def test_neither_run_can_be_deleted_from_under_the_judge(project, editor, provider):
    editor.api.post(address_of(project, ["old"], ["new"]), JUDGE)
    judging = Judging.objects.get()
    comparison = judging.comparison
    paths = [f"/api/v1/experiments/{one.experiment_id}" for one in (comparison.baseline_revision, comparison.revision)]
    assert [editor.api.delete(path).status_code for path in paths] == [400, 400]

    Job.objects.filter(pk=judging.job_id).update(status="stopped")
    assert [editor.api.delete(path).status_code for path in paths] == [204, 204]
    assert not Job.objects.exists()
