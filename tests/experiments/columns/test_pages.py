import csv
import io
import zipfile

import pytest

from agents.actions.services import create_service
from agents.actions.versions import publish
from benchmarks.provider import picture
from experiments.models import Experiment
from tests.agents.support import step
from tests.datasets.factories import make_dataset
from tests.experiments.columns.factories import AGENT, LINES, drawing, make_adder, make_lines, stt, tts
from tests.experiments.factories import STRONG, cells_of, make_sums, record_of, run, start
from tests.experiments.test_setup import Form

pytestmark = pytest.mark.usefixtures("provider")
QUICK = [{"check": "latency", "max_ms": 60_000}]


@pytest.mark.parametrize(
    ("type_", "columns"),
    [
        (
            "tts",
            [tts(params={"voice": "alloy", "speed": 2, "instructions": "Warmly"}), tts(instructions="A\n{{line}} ")],
        ),
        ("stt", [stt(params={"language": "en"}), stt("weak", instructions="Pets"), stt("weak")]),
        ("image", [drawing(params={"output_format": "webp"}), drawing(image="photo")]),
    ],
)
def test_an_untouched_edit_of_a_media_run_runs_nothing(editor, type_, columns):
    make_lines(editor.actor)
    experiment = start(editor, type=type_, columns=columns, scorers=[])

    assert not Form(editor, f"{experiment['id']}/edit/").press("refresh").reply.context["change"].summary


def test_an_edit_keeps_an_agents_version_and_a_new_run_takes_the_latest(admin, receiver):
    make_dataset(admin.actor, [{"q": "Why?", "hint": "no"}])
    agent = make_adder(admin.actor).agent
    create_service(name="orders", url=receiver.url, actor=admin.actor)
    experiment = start(admin, columns=[AGENT, {"service": "orders", "inputs": ["hint", "q"]}])
    publish(agent, {"steps": [step("other", "{{q}}")]}, actor=admin.actor)

    assert not Form(admin, f"{experiment['id']}/edit/").press("refresh").reply.context["change"].summary
    again = Form(admin, f"new/?from={experiment['id']}")
    assert "helper moves from v1 to v2" in again.reply.text
    assert again.spec["columns"][0] == {"agent": str(agent.pk), "version": 2}


def test_an_agents_page_leads_to_a_form_with_that_version(editor):
    make_sums(editor)
    agent = make_adder(editor.actor).agent
    Form(editor, f"new/?agent={agent.pk}&version=1").press()

    assert [column.label for column in Experiment.objects.get().current.columns] == ["helper v1"]


def test_a_run_does_not_start_on_columns_that_a_change_of_type_has_only_just_made(editor):
    make_lines(editor.actor)
    start(editor, type="tts", columns=[tts()], scorers=[])
    start(editor, type="stt", columns=[stt()], scorers=[])
    form = Form(editor, "new/").press(run__type="tts")

    assert (form.problems, Experiment.objects.count()) == ({}, 2)
    form.press()
    assert Experiment.objects.filter(type="tts").count() == 2


def test_the_form_follows_a_dataset_that_is_chosen_before_anything_else(editor):
    sums = make_dataset(editor.actor, [{"q": "1 + 1", "expected": "2"}], "sums")
    make_lines(editor.actor)
    start(editor, type="image", columns=[drawing()], scorers=[])
    form = Form(editor, "new/")
    assert form.spec["type"] == "image"

    form.press("suggest", run__dataset=sums.pk)
    assert (form.spec["type"], [one["check"] for one in form.spec["scorers"]]) == ("llm", ["exact_match"])
    assert 'data-wish="suggest"' in form.reply.text
    assert "data-wish" not in form.press("refresh", columns1__model="weak").reply.text


def test_each_prompt_has_its_own_models_and_takes_them_along_when_removed(editor):
    make_lines(editor.actor)
    form = Form(editor, "new/").press("refresh", run__type="tts")
    form.press("compare:columns2", columns2__model="a").press("reword:columns3", columns3__model="b")
    form.press("refresh", prompts3__instructions="Hi")

    def pairs():
        return [(column["instructions"], column["model"]) for column in form.spec["columns"]]

    assert pairs() == [("{{line}}", "a"), ("{{line}}", "b"), ("Hi", "b")]
    form.press("remove:prompts2")
    assert pairs() == [("Hi", "b")]


@pytest.mark.parametrize(("field", "typed"), [("prompts2-instructions", "{{nothing}}"), ("columns2-speed", "9")])
def test_a_refusal_stands_at_the_prompt_or_the_setting(editor, field, typed):
    make_lines(editor.actor)
    form = Form(editor, "new/").press("refresh", run__type="tts")

    assert f"id_{field}" in form.press(columns2__model="a", **{field: typed}).problems


@pytest.mark.parametrize(
    ("type_", "column", "shown"),
    [
        ("tts", tts(), "<audio"),
        ("stt", stt(), "<audio"),
        ("image", drawing(image="photo"), "<img"),
        ("llm", STRONG | {"inputs": ["photo", "line"]}, "<img"),
    ],
)
def test_no_page_shows_a_reference(editor, mock, pump, type_, column, shown):
    make_lines(editor.actor)
    mock.answer = lambda request: "Yes"
    experiment = run(editor, type=type_, columns=[column, column | {"model": "weak"}], scorers=QUICK)
    cell, (old, new) = cells_of(editor, experiment)[0], (one["id"] for one in experiment["columns"])
    home, pair = experiment["url"], f"?baseline={old}&candidate={new}"
    with_media = [home, f"{home}cells/{cell['id']}/", f"{home}rows/1/", f"{home}../compare/rows/{cell['row']}/{pair}"]
    if type_ != "llm":
        with_media.append(f"{home}../compare/{pair}&show=unchanged")

    for path in [*with_media, f"{home}../compare/{pair}", f"{home}../compare/slices/{pair}", f"{home}ranking/"]:
        page = editor.client.get(path.replace(f"{experiment['id']}/../", ""))
        assert page.status_code == 200
        assert not [kind for kind in ("audio", "image") if f"media:{kind}" in page.text], path
        assert "[PNG image" not in page.text or "compare/?" not in path
        assert shown in page.text or path not in with_media


def test_a_zip_holds_the_answers_and_the_table_names_them(editor, pump):
    make_lines(editor.actor)
    experiment = run(editor, type="image", columns=[drawing()], scorers=[], limit=1)
    address = f"/api/v1/experiments/{experiment['id']}/export"

    archive = zipfile.ZipFile(io.BytesIO(b"".join(editor.api.get(address, {"format": "zip"}).streaming_content)))
    [line] = csv.DictReader(archive.read("rows.csv").decode("utf-8-sig").splitlines())
    assert archive.read(line["output"]) == picture(f"Draw {LINES[0]}strong")
    assert archive.read(line["photo"]) == picture(LINES[0])
    assert "Export a zip" in editor.api.get(address, {"format": "chat"}).json()["format"][0]


def test_there_is_no_side_by_side_view_of_a_row_outside_the_run(editor):
    make_lines(editor.actor)
    home = record_of(start(editor, type="image", columns=[drawing()], scorers=[], limit=2)).get_absolute_url()

    assert [editor.client.get(f"{home}rows/{number}/").status_code for number in range(4)] == [404, 200, 200, 404]
