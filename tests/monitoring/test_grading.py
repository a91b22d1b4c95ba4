import html
import re

import pytest
from django.core.exceptions import PermissionDenied

from monitoring.actions import grading
from monitoring.actions.rescoring import rescore
from monitoring.models import Label, Question, Result
from tests.evals.support import triage
from tests.monitoring.support import NO, answers, live_triage, publish, verdicts
from tests.traces.sending import START


@pytest.fixture
def waiting(editor, provider, mock, pump):
    mock.answer = lambda request: NO
    live_triage(editor)
    answers(editor, "No refund.", "A refund? Never.")
    assert verdicts() == ["waiting", "waiting"]
    return list(Question.objects.order_by("pk"))


def claim(member, **body):
    reply = member.api.post("/api/v1/grading/claim", body, format="json")
    return reply.json()["id"] if reply.status_code == 200 else reply.status_code


def answer(member, question, choice, **more):
    return member.api.post(f"/api/v1/grading/{question.pk}/answer", {"answer": choice, **more}, format="json")


def test_an_answer_resumes_the_graph_where_it_stopped(grader, waiting, mock):
    answer(grader, waiting[0], "rude", note="Too short")
    assert sorted(verdicts()) == ["failed", "waiting"]
    result = grader.api.get(f"/api/v1/results/{waiting[0].result_id}").json()
    path = [(visit["step"], visit["answer"]) for visit in result["path"]]
    assert path == [("topic", "yes"), ("short", "pass"), ("tone", "no"), ("ask", "rude"), ("fail", "fail")]
    assert (result["reason"], result["cost"], len(mock.requests)) == ("Too short", None, 2)


def test_an_item_goes_to_one_grader_at_a_time(grader, editor, admin, waiting):
    assert [claim(grader), claim(grader), claim(editor), claim(admin)] == [waiting[0].pk] * 2 + [waiting[1].pk, 204]
    assert "Another grader" in answer(admin, waiting[0], "fine").text
    Question.objects.update(claimed_until=START)
    assert claim(admin) == waiting[0].pk


def test_grading_one_evals_items_counts_only_those(grader, editor, waiting):
    Result.objects.filter(pk=waiting[1].result_id).update(eval=publish(editor, "other"))
    address = f"/p/support/grading/{waiting[0].pk}/"
    assert [grader.client.get(address, query).context["left"] for query in ({}, {"eval": "tone"})] == [2, 1]


def test_skipping_frees_the_item(grader, editor, waiting):
    assert claim(grader, after=claim(grader)) == waiting[1].pk
    assert claim(editor) == waiting[0].pk


def test_an_answer_is_one_of_the_options_given_once_by_a_grader(viewer, grader, outsider, waiting):
    tries = [(viewer, "fine"), (outsider, "fine"), (grader, "meh"), (grader, "fine"), (grader, "rude")]
    assert [answer(who, waiting[0], choice).status_code for who, choice in tries] == [403, 404, 400, 200, 400]


def test_the_actions_refuse_whom_the_endpoints_would(viewer, outsider, waiting):
    for member in (viewer, outsider):
        with pytest.raises(PermissionDenied):
            grading.answer(waiting[0], "fine", actor=member.actor)
        with pytest.raises(PermissionDenied):
            grading.correct(waiting[0].result, None, actor=member.actor)


def test_a_later_version_reuses_what_people_said(editor, waiting):
    for question in waiting:
        answer(editor, question, "fine")
    verdicts()
    graph = triage()
    graph["steps"][3]["routes"] = {"fine": "fail", "rude": "pass"}
    rescore(publish(editor, graph=graph).production, last_runs=5, confirm=True, actor=editor.actor)
    assert (verdicts(rescored=True), Question.objects.count()) == (["failed", "failed"], 2)


def test_a_spot_check_is_blind_and_its_answer_becomes_a_label(editor, pump):
    publish(editor)
    answers(editor, "yes")
    verdicts()
    question = Question.objects.create(
        project=editor.actor.project, result=Result.objects.get(), text="Good?", options=["pass", "fail"]
    )
    item = editor.client.get(f"/p/support/grading/{question.pk}/").text
    trace, result = html.unescape(re.search(r'href="([^"]*)" target', item)[1]), f"/results/{question.result_id}/"
    assert [result in editor.client.get(url).text for url in (trace, trace.removesuffix("&blind=1"))] == [False, True]
    answer(editor, question, "fail")
    assert (verdicts(), *Label.objects.values_list("source", "verdict")) == (["passed"], ("spot_check", "failed"))
