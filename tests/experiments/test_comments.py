import pytest

from tests.experiments.factories import NUMBER, accepted, act, cells_of, counts, finished, ingest, make_sums
from tests.support.team import last_audit


@pytest.fixture
def experiment(editor, pump):
    make_sums(editor, 2)
    ingest(editor, ["2", "3"])
    return ingest(editor, ["2", "three"])


def path(member, experiment):
    return f"/api/v1/experiments/{experiment['id']}/cells/{cells_of(member, experiment)[1]['id']}"


def say(member, experiment, **remark):
    return member.api.post(f"{path(member, experiment)}/comments", remark)


def test_a_grader_may_comment_and_a_viewer_may_not(grader, viewer, experiment):
    assert [say(member, experiment, text="Odd").status_code for member in (grader, viewer)] == [201, 403]
    assert [comment["text"] for comment in viewer.api.get(path(viewer, experiment)).json()["comments"]] == ["Odd"]
    assert finished(grader, experiment)["revision"] == 1


def test_an_overruled_grade_counts_and_stands_beside_the_scorers(grader, experiment):
    accepted(say(grader, experiment, text="In words", grade="passed"))
    after = finished(grader, experiment)
    assert (counts(after, "passed"), after["verdict"]["counts"]["regressed"]) == ([(2,)], 0)
    cell = grader.api.get(path(grader, experiment)).json()
    assert (cell["status"], cell["overruled"], cell["results"][0]["verdict"]) == ("passed", True, "failed")
    assert [comment["grade"] for comment in cell["comments"]] == ["passed"]
    assert last_audit("cell.overruled").user == grader.user
    assert grader.api.get(f"/api/v1/experiments/{experiment['id']}", {"revision": 1}).json() == experiment


def test_it_survives_rescoring_until_it_is_withdrawn(grader, editor, experiment):
    accepted(say(grader, experiment, text="In words", grade="passed"))
    finished(grader, experiment)
    assert counts(act(editor, experiment, "edit", scorers=[NUMBER]), "passed") == [(2,)]
    accepted(say(grader, experiment, text="Digits after all", grade="withdrawn"))
    assert counts(finished(grader, experiment), "passed") == [(1,)]


def test_overruling_needs_a_reason(grader, experiment):
    assert say(grader, experiment, text=" ", grade="passed").json() == {"text": ["Say why."]}


def test_a_cells_own_page_takes_a_comment_once_and_says_when_it_is_out_of_date(editor, experiment):
    page = f"{experiment['url']}cells/{cells_of(editor, experiment)[1]['id']}/"
    assert editor.client.post(page, {"text": "Hmm"}).status_code == 302
    assert "as it stood" not in editor.client.get(page).text
    assert "marked as passed." in editor.client.post(page, {"text": "Fine", "grade": "passed"}, follow=True).text
    assert "as it stood in revision 1" in editor.client.get(page).text
