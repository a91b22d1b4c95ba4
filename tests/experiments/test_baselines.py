import pytest

from datasets.actions.columns import change_column
from tests.datasets.factories import make_dataset
from tests.experiments.factories import NUMBER, STRONG, WEAK, accepted, act, finished, ingest, make_sums, run, start
from tests.support.provider import add_up, failure

pytestmark = pytest.mark.usefixtures("provider", "pump")


@pytest.fixture(autouse=True)
def dataset(editor):
    return make_sums(editor)


def flag(member, experiment, **flags):
    return member.api.patch(f"/api/v1/experiments/{experiment['id']}", flags)


def test_the_first_run_has_no_verdict_and_the_next_is_told_what_got_worse(editor):
    first, second = run(editor), run(editor, columns=[WEAK])
    assert first["verdict"] is None
    assert second["baseline"] == first["id"]
    assert (second["verdict"]["counts"]["regressed"], second["verdict"]["changed"]) == (2, ["model"])


def test_a_failed_or_archived_run_is_no_default(editor, mock):
    first = run(editor)
    accepted(flag(editor, run(editor), archived=True))
    mock.answer = lambda request: failure(401)
    assert run(editor)["status"] == "failed"
    mock.answer = add_up
    assert run(editor)["baseline"] == first["id"]


@pytest.mark.parametrize("pinned", [False, True])
def test_a_baseline_whose_rerun_failed_is_taken_as_it_last_completed(editor, mock, pinned):
    first = accepted(flag(editor, run(editor), pinned=pinned))
    mock.answer = lambda request: failure(401)
    assert act(editor, first, "rerun")["status"] == "failed"
    mock.answer = add_up
    later = run(editor, columns=[WEAK])
    assert (later["baseline"], later["verdict"]["counts"]["regressed"]) == (first["id"], 2)
    asked = accepted(editor.api.get(f"/api/v1/experiments/{later['id']}/verdicts", {"baseline": first["id"]}))
    assert asked["results"][0]["counts"] == later["verdict"]["counts"]


def test_a_pinned_run_is_the_default_until_another_is(editor):
    first, second = run(editor), run(editor)
    accepted(flag(editor, first, pinned=True))
    assert run(editor)["baseline"] == first["id"]
    accepted(flag(editor, second, pinned=True))
    assert (run(editor)["baseline"], finished(editor, first)["pinned"]) == (second["id"], False)


@pytest.mark.parametrize("by", ["id", "name"])
def test_a_chosen_baseline(editor, by):
    first, _ = run(editor), run(editor)
    assert finished(editor, start(editor, baseline=first[by]))["baseline"] == first["id"]


@pytest.mark.parametrize("none", [None, "none"])
def test_no_baseline(editor, none):
    run(editor)
    assert run(editor, baseline=none)["verdict"] is None


def test_a_column_meets_its_match_in_the_baseline_run(editor):
    run(editor, columns=[STRONG, WEAK])
    assert run(editor, columns=[WEAK])["verdict"]["counts"]["unchanged"] == 10


def test_rows_left_out_of_an_ingest_never_make_it_look_better(editor):
    ingest(editor, ["2", "3", *["wrong"] * 8])
    verdict = ingest(editor, ["2", "3"])["verdict"]
    assert (verdict["pass_rate"]["delta"], verdict["incomplete"], verdict["counts"]["not_comparable"]) == (0, True, 8)


def test_a_verdict_outlives_its_deleted_baseline(editor):
    first, second = run(editor), run(editor, columns=[WEAK])
    assert editor.api.delete(f"/api/v1/experiments/{first['id']}").status_code == 204
    assert editor.api.get(f"/api/v1/experiments/{first['id']}").status_code == 404
    assert finished(editor, second)["verdict"]["counts"] == second["verdict"]["counts"]
    assert editor.client.get(second["url"]).status_code == 200


def test_a_scorer_follows_its_column_through_a_rename(editor):
    dataset = make_dataset(editor.actor, [{"q": "1 + 1", "gold": "2", "other": "3"}])

    def verdict(output, column):
        return ingest(editor, [output], scorers=[NUMBER | {"mapping": {"expected": f"field:{column}"}}])["verdict"]

    verdict("2", "gold")
    change_column(dataset, "gold", "truth", "input", actor=editor.actor)
    renamed = verdict("5", "truth")
    assert (renamed["counts"]["regressed"], renamed["changed"]) == (1, ["dataset"])
    change_column(dataset, "truth", "old", "input", actor=editor.actor)
    change_column(dataset, "other", "truth", "input", actor=editor.actor)
    assert "no scorer in common" in verdict("3", "truth")["refused"]


def test_the_list_says_when_only_latency_made_the_grade(editor):
    make_sums(editor, 1)
    for latency in (100, 900):
        ingest(editor, [{"item_position": 0, "output": "2", "latency_ms": latency}], scorers=[NUMBER])
    listed = editor.client.get(f"/p/{editor.actor.project.slug}/experiments/").text
    assert "0 regressed, 0 improved · slower" in listed
