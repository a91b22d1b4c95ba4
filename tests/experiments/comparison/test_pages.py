from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from datasets.models import Row, Snapshot
from experiments.comparison.verdict import record_verdict
from experiments.models import Cell, Column
from experiments.views.compare_display import query_for
from tests.experiments.comparison.runs import ERROR, FIELDS, MISSING, compared, dataset_of, edited, run_of, side


@pytest.fixture
def read(project, viewer):
    def get(path, member=viewer):
        response = member.client.get(f"/p/{project.slug}/experiments/{path}", follow=True)
        assert response.status_code == 200
        return " ".join(unescape(response.text).split())

    return get


@pytest.fixture
def refunds(project):
    """Sixty rows, of which the candidate breaks ten about refunds and mends one other."""
    snapshot = dataset_of(project, 60, topic=lambda position: ["refunds", "billing", "login"][position % 3])
    after = [int(position % 3 > 0 or position >= 30) for position in range(60)]
    return run_of(snapshot, [1] * 59 + [0]), run_of(snapshot, after)


def query(runs):
    return query_for(*map(side, runs))


def both(*runs):
    return "compare/?" + "&".join(f"runs={run.experiment_id}" for run in runs)


def test_the_older_run_is_the_baseline_whichever_was_ticked_first(read, refunds):
    for page in (read(both(*refunds)), read(both(*reversed(refunds)))):
        assert "10 regressed, 1 improved" in page
        assert "Worse by 15.0 points (4.2 to 25.8): unlikely to be noise." in page
        assert f'data-copy="{refunds[0].experiment_id}"' in page


def test_one_run_leads_to_the_others_on_its_dataset(read, refunds):
    assert f"?runs={refunds[1].experiment_id}&runs={refunds[0].experiment_id}" in read(both(refunds[1]))


def test_three_runs_are_refused(read, refunds):
    assert "exactly two" in read(both(*refunds, run_of(refunds[0].experiment.snapshot, [1])))


def test_an_incomplete_gain_names_no_winner(read, project):
    snapshot = dataset_of(project, 3)
    page = read(both(run_of(snapshot, [1, 1, 0]), run_of(snapshot, [ERROR, MISSING, 1])))
    assert "Incomplete" in page
    assert "Improvement<" not in page
    assert "data-copy" not in page


def test_runs_with_no_shared_scenario_get_no_table(read, project):
    page = read(both(run_of(dataset_of(project, 2), [1, 0]), run_of(dataset_of(project, 2), [1, 1])))
    assert "share no scenarios" in page
    assert "50.0%" in page
    assert "Question 0" not in page


def test_a_banner_names_each_of_several_changes(read, project):
    first = dataset_of(project, 2)
    page = read(
        both(run_of(first, [1, 0], models=["small"]), run_of(edited(first, {2: {}}), [1, 1, 1], models=["large"]))
    )
    assert "Two things changed" in page
    assert "small → large" in page


def test_an_identical_set_up_is_called_variance(read, refunds):
    assert "run-to-run variance" in read(both(*refunds))


def test_only_an_editor_is_offered_to_rescore(read, project, editor):
    snapshot = dataset_of(project, 1)
    path = both(run_of(snapshot, [1], scorers=["old"]), run_of(snapshot, [1]))
    assert "Re-score the baseline" in read(path, editor)
    assert "Re-score the baseline" not in read(path)


def test_a_row_opens_to_every_repetition_or_to_a_diff(read, project):
    snapshot = dataset_of(project, 1)
    runs = run_of(snapshot, [{"scores": 1, "output": "<b>It is four"}]), run_of(snapshot, [[0, 1]])
    path = f"compare/rows/{snapshot.rows[0].scenario}/?{query(runs)}"
    assert all(text in read(path) for text in ("It is four", "An answer worth 0", "An answer worth 1"))
    assert "<del>" in read(f"{path}&view=diff")


def test_a_row_gives_the_reason_that_decided_it(read, project):
    snapshot, scorers = dataset_of(project, 1), ("style?", "exact")
    runs = run_of(snapshot, [(0, 1)], scorers=scorers), run_of(snapshot, [(0, 0)], scorers=scorers)
    Cell.objects.update(notes=[{"reason": "Too wordy"}, {"reason": "Another number"}])
    page = read(f"compare/?{query(runs)}")
    assert (page.count("Too wordy"), page.count("Another number")) == (0, 1)


def test_many_columns_are_folded_under_their_grades(read, project):
    snapshot = dataset_of(project, 10)
    before = run_of(snapshot, [1] * 10)
    run = run_of(snapshot, [1] * 10, [0] * 10, [1] * 10, [0] * 10)
    record_verdict(run, before)
    page = read(f"{run.experiment_id}/")
    assert all(words in page for words in ("The three other columns", "Regression × 2", "Tie × 1"))


def test_slices_find_where_it_got_worse(read, refunds, viewer):
    assert "Clearly worse only on refunds." in read(f"compare/slices/?{query(refunds)}")
    worst, *rest = viewer.api.get(f"/api/v1/compare/slices?{query(refunds)}&by=column:topic").json()["results"]
    assert (worst["value"], worst["pass_rate"]["delta"], worst["certain"]) == ("refunds", -0.5, True)
    assert worst["pass_rate"]["p"] == pytest.approx(3 * worst["pass_rate"]["p_alone"])
    assert not any(one["certain"] for one in rest)


def test_slices_start_with_a_column_whose_values_repeat(read, refunds):
    Snapshot.objects.update(fields=[field | {"role": "input"} for field in FIELDS])
    assert "Clearly worse only on refunds." in read(f"compare/slices/?{query(refunds)}")


def test_a_row_is_in_the_slice_of_each_of_its_tags(refunds, viewer):
    Row.objects.filter(rank__lt=6).update(tags=["early", "short"])
    Row.objects.filter(rank=6).update(tags=["short"])
    found = viewer.api.get(f"/api/v1/compare/slices?{query(refunds)}&by=tags").json()["results"]
    assert {one["value"]: one["pass_rate"]["scenarios"] for one in found} == {"early": 6, "short": 7}


@pytest.mark.parametrize(
    ("filters", "count"),
    [("", 60), ("show=regressed", 10), ("show=any_fail", 11), ("show=cost_up", 0), ("by=column:topic&value=login", 20)],
)
def test_the_api_pages_through_the_filtered_rows(refunds, viewer, filters, count):
    address, rows = f"/api/v1/compare/rows?{query(refunds)}&limit=7&{filters}", []
    while address:
        page = viewer.api.get(address).json()
        address, rows = page["next"], rows + [line["row"] for line in page["results"]]
    assert len(rows) == len(set(rows)) == count


def test_the_page_makes_as_many_queries_for_many_rows_as_for_few(read, project):
    def queries(rows):
        snapshot = dataset_of(project, rows)
        path = f"compare/?{query([run_of(snapshot, [1] * rows), run_of(snapshot, [0] * rows)])}"
        read(path)
        with CaptureQueriesContext(connection) as made:
            read(path)
        return len(made)

    assert queries(2) == queries(40) <= 20


def test_a_verdict_outlives_its_baseline(read, refunds, editor):
    baseline, run = refunds
    record_verdict(run, baseline)
    assert "See all 10 regressions" in read(f"{run.experiment_id}/")
    assert editor.api.delete(f"/api/v1/experiments/{baseline.experiment_id}").status_code == 204
    page = read(f"{run.experiment_id}/")
    assert "10 regressed, 1 improved" in page
    assert "has since been deleted" in page


def test_the_series_marks_what_changed_at_each_run(read, project, viewer):
    snapshot = dataset_of(project, 4)
    for model in ("small", "small", "large"):
        run_of(snapshot, [1, 1, 1, 0], models=[model])
    run_of(snapshot, [MISSING] * 4, status="running")
    series = viewer.api.get(f"/api/v1/datasets/{snapshot.dataset_id}/series?limit=2").json()["results"]
    assert [(run["number"], run["changed"]) for run in series] == [(3, ["model"]), (2, [])]
    assert [round(series[0]["columns"][0][name], 3) for name in ("low", "pass_rate", "high")] == [0.301, 0.75, 0.954]
    assert "new model" in read(f"series/{snapshot.dataset_id}/")


def test_another_project_finds_nothing(refunds, outsider):
    run = refunds[0].experiment
    paths = [f"compare{part}?{query(refunds)}" for part in ("", "/rows", "/slices", "/pairwise")]
    for path in [*paths, f"experiments/{run.pk}/ranking", f"datasets/{run.dataset_id}/series"]:
        assert outsider.api.get(f"/api/v1/{path}").status_code == 404, path
    for path in (both(*refunds), f"compare/?{query(refunds)}", f"{run.pk}/ranking/", f"series/{run.dataset_id}/"):
        assert outsider.client.get(f"/p/{outsider.actor.project.slug}/experiments/{path}").status_code == 404, path


@pytest.mark.parametrize(
    ("path", "field", "status"),
    [
        ("?baseline={id}", "candidate", 400),
        ("?baseline=7&candidate={id}", "baseline", 400),
        ("?baseline={id}&candidate={id}&baseline_revision=2", "baseline_revision", 404),
        ("/slices?baseline={id}&candidate={id}&by=mood", "by", 400),
        ("/rows?baseline={id}&candidate={id}&show=odd", "show", 400),
    ],
)
def test_a_bad_request_names_its_field(refunds, viewer, path, field, status):
    response = viewer.api.get("/api/v1/compare" + path.format(id=Column.objects.first().pk))
    assert (response.status_code, list(response.json())) == (status, [field])


@pytest.mark.parametrize("odd", ["show=odd", "page=-1", "by=mood&value=x"])
def test_the_page_ignores_a_filter_that_makes_no_sense(read, refunds, odd):
    assert "10 regressed" in read(f"compare/?{query(refunds)}&{odd}")


def test_the_worst_regressions_come_first(project):
    snapshot = dataset_of(project, 3)
    comparison = compared(run_of(snapshot, [1, 1, 0.5]), run_of(snapshot, [0.9, 0.6, 0.49]))
    assert comparison.positions("regressed") == [2, 1, 0]


def test_the_series_draws_no_rise_to_a_run_that_errored_on_the_hard_rows(read, project):
    snapshot = dataset_of(project, 2)
    run_of(snapshot, [1, 0])
    run_of(snapshot, [1, ERROR])
    page = read(f"series/{snapshot.dataset_id}/")
    assert ' partial"' in page
    assert 'class="trend"' not in page


def test_a_run_that_is_under_way_can_be_compared_on_every_tab(read, project):
    snapshot = dataset_of(project, 2)
    runs = run_of(snapshot, [1, 0]), run_of(snapshot, [0, MISSING], status="running")
    for tab in ("", "slices/", "pairwise/"):
        assert "still under way" in read(f"compare/{tab}?{query(runs)}")


def test_pages_with_nothing_to_show_say_what_to_do(read, project):
    snapshot = dataset_of(project, 1)
    assert "No completed runs yet" in read(f"series/{snapshot.dataset_id}/")
    run = run_of(snapshot, [ERROR], [ERROR])
    assert "nothing to rank" in read(f"{run.experiment_id}/ranking/")
    assert "the only run" in read(both(run))


def test_the_admin_shows_a_comparison(refunds, editor):
    comparison = compared(*refunds)
    assert "Run 1" in editor.client.get(f"/admin/experiments/comparison/{comparison.pk}/change/").text


def test_two_columns_go_by_what_tells_them_apart(read, project):
    run = run_of(dataset_of(project, 2), [1, 1], [1, 0], models=["terse v1 · small", "chatty v1 · small"])
    record_verdict(run, None)
    assert "<span>Baseline: terse v1</span><span>Candidate: chatty v1</span>" in read(f"{run.experiment_id}/")
    assert "<bdi>chatty v1</bdi> against <bdi>terse v1</bdi>" in read("")


def test_an_answer_that_was_cut_off_says_so_beside_its_rival(read, project):
    snapshot = dataset_of(project, 2)
    runs = run_of(snapshot, [1, 1]), run_of(snapshot, [0, 0])
    Cell.objects.filter(column=runs[1].columns[0], position=0).update(extras={"finish_reason": "length"})
    assert read(both(*runs)).count(">cut off<") == 1
