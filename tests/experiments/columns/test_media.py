import base64

import jiwer
import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from benchmarks.provider import picture, spoken
from datasets.actions.erasure import erase_row
from experiments.views.pairwise import JudgeForm
from media.actions import sweep
from media.models import MediaFile
from media.references import parse
from media.store import path_of
from prompts.actions import publish
from providers.models import Price
from tests.datasets.factories import make_dataset
from tests.experiments.columns.factories import LINES, content_of, drawing, held, make_lines, refusal, stt, tts
from tests.experiments.factories import STRONG, accepted, act, cells_of, counts, finished, record_of, run
from tests.support.provider import Answer

pytestmark = pytest.mark.usefixtures("pump", "provider")


@pytest.fixture
def rows(editor):
    return make_lines(editor.actor)


def test_speech_is_stored_and_its_cell_names_it(editor, mock, rows):
    params = {"voice": "alloy", "response_format": "wav"}
    experiment = run(editor, type="tts", columns=[tts(instructions="Say {{line}}", params=params)], scorers=[])

    cells = cells_of(editor, experiment)
    assert [content_of(editor.actor, cell["output"]) for cell in cells] == [spoken(f"Say {line}") for line in LINES]
    assert {"model": "strong", "input": f"Say {LINES[0]}"} | params in mock.requests
    opened = accepted(editor.api.get(f"/api/v1/experiments/{experiment['id']}/cells/{cells[0]['id']}"))
    assert opened["request"] == {"model": "strong", "inputs": {"text": f"Say {LINES[0]}"}} | params


def test_a_transcript_is_scored_by_error_rates_unless_told_otherwise(editor, mock, rows):
    spec = {"dataset": "qa", "type": "stt", "columns": [stt(), stt("weak", instructions="Pets")]}
    experiment = finished(editor, accepted(editor.api.post("/api/v1/experiments", spec)))

    assert [column["scorers"][0]["mean_score"] for column in experiment["columns"]] == [0, 0.25]
    assert "[WAV audio" not in editor.client.get(experiment["url"]).text
    assert {request["file"].data for request in mock.requests} == set(map(spoken, LINES))
    assert {(request["model"], request.get("prompt")) for request in mock.requests} == {
        ("strong", None),
        ("weak", "Pets"),
    }


def test_an_image_is_drawn_from_text_or_from_text_and_a_rows_image(editor, mock, rows):
    experiment = run(editor, type="image", columns=[drawing(), drawing(image="photo")], scorers=[], limit=1)

    assert [column["label"] for column in experiment["columns"]] == ["strong · prompt 1", "strong · prompt 2"]
    assert sorted(mock.paths) == ["/v1/images/edits", "/v1/images/generations"]
    assert [request["image"].data for request in mock.requests if "image" in request] == [picture(LINES[0])]
    drawn = {content_of(editor.actor, cell["output"]) for cell in cells_of(editor, experiment)}
    assert drawn == {picture(f"Draw {LINES[0]}strong")}


def test_a_variable_that_holds_an_image_becomes_a_part_of_the_message(editor, mock, rows):
    publish("look", [{"role": "user", "content": "Is {{photo}} about {{line}}?"}], actor=editor.actor)
    mock.answer = lambda request: "Yes"
    run(editor, columns=[STRONG | {"prompt": "look"}, STRONG | {"inputs": ["photo"]}], limit=1)

    url = f"data:image/png;base64,{base64.b64encode(picture(LINES[0])).decode()}"
    image = {"type": "image_url", "image_url": {"url": url}}
    assert sorted((request["messages"][0]["content"] for request in mock.requests), key=len) == [
        [{"type": "text", "text": "photo: "}, image],
        [{"type": "text", "text": "Is "}, image, {"type": "text", "text": f" about {LINES[0]}?"}],
    ]


@pytest.mark.parametrize(
    ("type_", "column", "field", "cause"),
    [
        ("stt", stt(audio=""), "audio", "holds the audio"),
        ("stt", stt(audio="photo"), "audio", "Row 1 of the dataset holds an image in photo, where audio is needed"),
        ("stt", stt(instructions="{{clip}}"), "instructions", "sent as a file"),
        ("tts", tts(instructions=" "), "instructions", "what is to be spoken"),
        ("tts", tts(instructions="{{clip}}"), "instructions", "holds audio in clip, where text is needed"),
        ("tts", tts(instructions="{{expected}}"), "instructions", "Expected is never sent"),
        ("tts", tts(params={"response_format": "pcm"}), "params", "response_format"),
        ("tts", {"agent": "helper"}, "agent", "A TTS column has no “agent”"),
        (
            "image",
            drawing(image="line", instructions="Sharpen"),
            "image",
            "holds text in line, where an image is needed",
        ),
        ("image", drawing(prompt="look"), "prompt", "has no “prompt”"),
        ("llm", STRONG | {"inputs": ["clip"]}, "inputs", "where text or an image is needed"),
        ("llm", tts(), "instructions", "in an LLM experiment has no “instructions”"),
    ],
)
def test_a_column_that_cannot_work_is_refused_before_any_call(editor, mock, rows, type_, column, field, cause):
    assert cause in refusal(editor, type=type_, columns=[column])[f"columns[0].{field}"][0]
    assert not mock.requests


def test_a_late_row_without_audio_is_refused_only_if_it_would_be_run(editor):
    make_dataset(editor.actor, [{"clip": held(editor.actor, spoken("hi"))}] * 60 + [{"clip": ""}])

    assert "Row 61 of the dataset holds nothing" in refusal(editor, type="stt", columns=[stt()])["columns[0].audio"][0]
    assert counts(run(editor, type="stt", columns=[stt()], scorers=[], limit=2), "unscored") == [(2,)]


def test_another_projects_file_is_not_sent(editor, outsider, mock):
    make_dataset(editor.actor, [{"clip": held(outsider.actor, spoken("a secret"))}])

    [cell] = cells_of(editor, run(editor, type="stt", columns=[stt()]))
    assert "WAV audio" in cell["error"]
    assert not mock.requests


@pytest.mark.parametrize(("sent", "cause"), [(b"<svg/>", "neither audio"), (picture("x"), "It is an image")])
def test_an_answer_that_is_not_audio_is_an_error(editor, mock, rows, sent, cause):
    mock.speak, before = lambda request: sent, MediaFile.objects.count()

    [cell] = cells_of(editor, run(editor, type="tts", columns=[tts()], scorers=[], limit=1))
    assert cause in cell["error"]
    assert MediaFile.objects.count() == before


@pytest.mark.parametrize(
    ("type_", "column", "price", "foreseen", "spent"),
    [
        ("tts", tts(), {"characters": 1000}, 0.046, 0.046),
        ("stt", stt(), {"minute": 0.6}, 0.9, 0.03),
        ("image", drawing(), {"image": 0.04}, 0.12, 0.12),
    ],
)
def test_cost_is_foreseen_and_summed_by_each_types_unit(editor, provider, rows, type_, column, price, foreseen, spent):
    spec = {"dataset": "qa", "type": type_, "columns": [column], "scorers": [], "spending_cap": 5}
    assert "A cap needs prices" in refusal(editor, **spec)["spending_cap"][0]
    Price.objects.create(provider=provider, model="strong", **price)

    assert accepted(editor.api.post("/api/v1/experiments/preview", spec))["cost"] == pytest.approx(foreseen, rel=0.03)
    assert run(editor, **spec)["spent"] == pytest.approx(spent)


def test_an_edit_asks_only_the_column_whose_prompt_changed(editor, mock, rows):
    experiment = run(editor, type="tts", columns=[tts(), tts("weak")], scorers=[])
    mock.requests.clear()

    act(editor, experiment, "edit", columns=[tts(), tts("weak", instructions="Now {{line}}")])
    assert sorted(request["input"] for request in mock.requests) == sorted(f"Now {line}" for line in LINES)


def test_errored_cells_are_asked_again(editor, mock, rows):
    usual, mock.draw = mock.draw, lambda request: Answer({"error": {"message": "No."}}, status=400)
    experiment = run(editor, type="image", columns=[drawing()], scorers=[])
    mock.draw = usual

    assert counts(act(editor, experiment, "rerun", only="errored"), "errored", "unscored") == [(0, 3)]


def test_runs_of_different_types_are_not_compared(editor, mock, rows):
    mock.answer, scorers = lambda request: LINES[0], [{"check": "exact_match"}]
    heard = run(editor, type="stt", columns=[stt()], scorers=scorers)
    said = run(editor, columns=[STRONG | {"inputs": ["line"]}], scorers=scorers)
    again = run(editor, type="stt", columns=[stt("weak", instructions="Pets")], scorers=scorers)

    assert (said["baseline"], again["baseline"]) == (None, heard["id"])
    assert again["verdict"]["changed"] == ["prompt", "model"]
    pair = {"baseline": heard["columns"][0]["id"], "candidate": said["columns"][0]["id"]}
    assert "different types, STT and LLM" in accepted(editor.api.get("/api/v1/compare", pair))["refused"]
    assert "another type" in refusal(editor, type="stt", columns=[stt()], baseline=said["id"])["baseline"][0]


def test_a_generated_file_stays_until_its_row_is_erased(admin, rows):
    experiment = run(admin, type="image", columns=[drawing()], scorers=[], limit=2)
    MediaFile.objects.update(check_at=timezone.now())
    sweep()
    erased, kept = cells_of(admin, experiment)
    assert content_of(admin.actor, erased["output"])

    erase_row(record_of(experiment).dataset, erased["row"], actor=admin.actor)
    assert content_of(admin.actor, kept["output"])
    assert not default_storage.exists(path_of(admin.actor.project.pk, parse(erased["output"]).digest))


def test_only_text_can_agree(editor, rows):
    assert "Only answers in text" in str(refusal(editor, type="tts", columns=[tts(), tts("weak")], agreement={}))
    agreed = run(editor, type="stt", columns=[stt(), stt("other")], scorers=[], agreement={"overwrite": True})
    assert agreed["agreement"]["with_the_winner"] == {column["id"]: 3 for column in agreed["columns"]}


def test_speech_is_scored_by_transcribing_it_back_and_that_counts_towards_a_cap(editor, provider, rows):
    Price.objects.create(provider=provider, model="weak", characters=1)
    spec = {"type": "tts", "columns": [tts("weak")], "scorers": [{"check": "transcribed_back", **STRONG}]}

    assert "strong has none" in refusal(editor, spending_cap=1, **spec)["spending_cap"][0]
    assert run(editor, **spec)["columns"][0]["scorers"][0]["mean_score"] == 0.25


@pytest.mark.parametrize(
    ("type_", "column", "scorer", "cause"),
    [
        ("tts", tts(), {"check": "exact_match"}, "scores text, and each answer here is audio"),
        ("image", drawing(), {"check": "judge", **STRONG}, "each answer here is an image"),
        ("stt", stt(), {"check": "transcribed_back", **STRONG}, "scores audio, and each answer here is text"),
    ],
)
def test_a_scorer_that_cannot_read_the_answers_is_refused(editor, rows, type_, column, scorer, cause):
    assert cause in refusal(editor, type=type_, columns=[column], scorers=[scorer])["scorers[0]"][0]


def test_speech_is_saved_as_expected_but_not_judged_in_pairs(editor, rows):
    experiment = run(editor, type="tts", columns=[tts(), tts("weak")], scorers=[])
    old, new = (column["id"] for column in experiment["columns"])

    judged = editor.api.post(f"/api/v1/compare/pairwise?baseline={old}&candidate={new}", STRONG)
    assert "reads text" in str(judged.json())
    saved = editor.api.post(f"/api/v1/experiments/{experiment['id']}/save-outputs", {"fill_empty_only": False})
    assert accepted(saved)["proposed"] == 3


def test_a_columns_error_rate_is_jiwers_over_the_whole_corpus(editor, mock):
    said, heard = (
        ["yes", "one two three four five six seven eight", "hello there"],
        ["no no no", "one two three four five six seven eight", ""],
    )
    make_dataset(
        editor.actor,
        [{"clip": held(editor.actor, spoken(one)), "expected": truth} for truth, one in zip(said, heard, strict=True)],
    )
    scorers = [{"check": "word_error_rate"}, {"check": "character_error_rate"}, {"check": "exact_match"}]
    experiment = run(editor, type="stt", columns=[stt()], scorers=scorers)
    rates = [pytest.approx(jiwer.wer(said, heard)), pytest.approx(jiwer.cer(said, heard)), None]

    assert [scorer["error_rate"] for scorer in experiment["columns"][0]["scorers"]] == rates
    page = editor.client.get(experiment["url"]).text
    assert ("WER <b>45.5%</b>" in page, "WER, mean of rows</dt><dd>66.7%" in page) == (True, True)
    again = act(editor, experiment, "rerun", column=experiment["columns"][0]["id"], position=0)
    assert [scorer["error_rate"] for scorer in again["columns"][0]["scorers"]] == rates
    later = run(editor, type="stt", columns=[stt()], scorers=scorers)
    pair = {"baseline": again["columns"][0]["id"], "candidate": later["columns"][0]["id"]}
    compared = editor.client.get(reverse("experiments:compare", args=[editor.actor.project.slug]), pair)
    assert "Word error rate, mean of rows (lower is better)" in compared.text
    corpus = next(compared.context["shown"].figures)
    assert corpus[:4] == ("Word error rate, whole corpus", "45.5%", "45.5%", "no change")
    pair["candidate"] = run(editor, type="stt", columns=[stt()], scorers=scorers, limit=2)["columns"][0]["id"]
    compared = editor.client.get(reverse("experiments:compare", args=[editor.actor.project.slug]), pair)
    assert next(compared.context["shown"].figures)[1:4] == ("45.5%", "33.3%", "")


def test_only_runs_that_can_be_compared_are_offered(editor, rows):
    run(editor, type="tts", columns=[tts()], scorers=[], name="spoken", limit=1)
    first, second = (
        run(editor, type="stt", columns=[stt()], scorers=[], name=name, limit=1) for name in ("one", "two")
    )
    offered = editor.client.get(f"/p/{editor.actor.project.slug}/experiments/compare/?runs={second['id']}").text
    assert (first["id"] in offered, "spoken" in offered) == (True, False)


def test_a_pairwise_judge_is_picked_from_chat_models_custom_ones_included(provider):
    Price.objects.bulk_create(
        [Price(provider=provider, model="mine"), Price(provider=provider, model="weak", types=["stt"])]
    )
    assert JudgeForm(None, [provider]).models == ["mine", "strong"]
