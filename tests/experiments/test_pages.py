import re

import pytest
from django.utils.html import strip_tags

from datasets.models import Dataset
from tests.datasets.factories import make_dataset
from tests.experiments.factories import STRONG, WEAK, cells_of, finished, ingest, make_sums, record_of, run, start
from tests.support.provider import add_up, failure

pytestmark = pytest.mark.usefixtures("provider", "pump")


def rows_shown(member, experiment, **query):
    page = member.client.get(experiment["url"], query)
    numbers = re.findall(r'<td class="position">(.*?)</td>', page.text)
    return [int(strip_tags(number)) for number in numbers]


def test_filters_search_and_sorting(editor, mock):
    make_sums(editor, 12)
    run(editor)
    mock.answer = lambda request: failure(400, "No sevens") if "is 7 +" in str(request) else add_up(request)
    experiment = run(editor, columns=[WEAK, STRONG])
    strong = experiment["columns"][1]["id"]
    expectations = [
        ({}, list(range(1, 13))),
        ({"show": "failed"}, [5, 10]),
        ({"show": "failed", "column": strong}, []),
        ({"show": "split"}, [5, 10]),
        ({"show": "regressed"}, [5, 10]),
        ({"show": "improved"}, []),
        ({"show": "errored"}, [7]),
        ({"show": "missing"}, []),
        ({"q": "WHAT IS 12"}, [12]),
        ({"q": "answer is 12."}, [10, 11]),
        ({"q": "sevens"}, [7]),
        ({"q": "%"}, []),
        ({"q": "is 1", "show": "failed"}, [10]),
        ({"sort": "score"}, [5, 10, 1, 2, 3, 4, 6, 8, 9, 11, 12, 7]),
        ({"sort": "-score"}, [1, 2, 3, 4, 6, 8, 9, 11, 12, 5, 10, 7]),
        ({"sort": "?", "show": "?", "column": "?", "page": "-1"}, list(range(1, 13))),
    ]
    assert [(query, rows_shown(editor, experiment, **query)) for query, _ in expectations] == expectations


def test_the_grid_pages_in_a_fixed_number_of_queries(editor, django_assert_num_queries):
    make_sums(editor, 120)
    experiment = run(editor, columns=[STRONG, WEAK], baseline=None)
    assert rows_shown(editor, experiment, page=2) == list(range(51, 101))
    with django_assert_num_queries(10):
        editor.client.get(experiment["url"], {"page": 3}, headers={"HX-Request": "true", "HX-Target": "results"})


@pytest.mark.parametrize("runs", [2, 6])
def test_lists_take_a_fixed_number_of_queries(editor, django_assert_num_queries, runs):
    make_sums(editor, 2)
    for _ in range(runs):
        run(editor, columns=[STRONG, WEAK])
    editor.client.get("/")
    with django_assert_num_queries(11):
        editor.client.get("/p/support/experiments/")
    with django_assert_num_queries(6):
        editor.api.get("/api/v1/experiments")


def test_the_list_shows_a_datasets_name_of_today(editor):
    make_sums(editor, 1)
    experiment = run(editor, name="first")
    Dataset.objects.update(name="renamed")
    page = editor.client.get("/p/support/experiments/").text
    assert all(text in page for text in ("first", "renamed", experiment["id"][:8], experiment["dataset_id"][:8]))


def test_a_huge_output_is_a_preview_and_a_size_until_it_is_opened(editor):
    make_sums(editor, 50)
    huge = "data:image/png;base64," + "A" * 5_000_000
    ingest(editor, ["2"] * 50)
    experiment = ingest(editor, [huge, *["3"] * 49])
    page = editor.client.get(experiment["url"]).text
    assert len(page) < 200_000
    assert "4.8\xa0MB" in page
    cell = f"{experiment['url']}cells/{cells_of(editor, experiment)[0]['id']}/"
    assert len(editor.client.get(cell).text) < 200_000
    whole = editor.client.get(f"{cell}output/")
    assert (whole.text, whole["Content-Type"]) == (huge, "text/plain; charset=utf-8")


def test_text_stays_text(editor, mock):
    mark = "<script>x</script>"
    make_dataset(editor.actor, [{mark: mark, "items": mark, "expected": mark}])
    mock.answer = lambda request: mark
    column = STRONG | {"model": mark, "inputs": [mark, "items"], "params": {"stop": mark}}
    experiment = run(editor, name=mark, columns=[column], scorers=[{"check": "exact_match", "name": mark}])
    cell = f"{experiment['url']}cells/{cells_of(editor, experiment)[0]['id']}/"
    for path in ("/p/support/experiments/", experiment["url"], cell):
        page = editor.client.get(path).text
        assert mark not in page
        assert "&lt;script&gt;" in page


def test_a_viewer_gets_no_buttons_and_an_outsider_no_page(editor, viewer, outsider):
    make_sums(editor, 1)
    url = run(editor)["url"]
    assert ("hx-post" in editor.client.get(url).text, "hx-post" in viewer.client.get(url).text) == (True, False)
    assert viewer.client.post(f"{url}rerun/").status_code == 403
    assert outsider.client.get(url).status_code == 404
    assert outsider.client.get(url.replace("/support/", "/elsewhere/")).status_code == 404


def test_pin_archive_and_delete(editor):
    make_sums(editor, 1)
    experiment = run(editor, name="only one")
    editor.client.post(f"{experiment['url']}pin/")
    assert record_of(experiment).pinned
    editor.client.post(f"{experiment['url']}archive/")
    assert [finished(editor, experiment)[flag] for flag in ("pinned", "archived")] == [False, True]
    assert "only one" not in editor.client.get("/p/support/experiments/").text
    assert "only one" in editor.client.get("/p/support/experiments/?archived").text
    assert "Only a completed run" in editor.client.post(f"{experiment['url']}pin/", follow=True).text
    assert "Deleted only one." in editor.client.post(f"{experiment['url']}delete/", follow=True).text


def test_an_editor_can_stop_a_run_from_the_list(editor, viewer, mock):
    make_sums(editor, 1)
    mock.answer = lambda _: failure(429)
    stop = f"{start(editor)['url']}stop/"
    offered = [f'hx-post="{stop}"' in one.client.get("/p/support/experiments/").text for one in (editor, viewer)]
    editor.client.post(stop)
    assert offered == [True, False]


def test_the_strip_of_runs_counts_errored_cells(editor, pump):
    make_sums(editor, 3)
    ingest(editor, ["2", {"item_position": 1, "error": "Timed out"}, {"item_position": 2, "error": "Timed out"}])
    strip = editor.client.get("/p/support/experiments/").text.partition('class="strip"')[2].partition("</section>")[0]
    assert "2 errored" in strip
