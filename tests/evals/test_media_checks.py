import base64
import re
import string

import jiwer
import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.provider import picture, spoken
from evals.checks import CHECKS
from evals.graph import Node, graph_of, read_check
from evals.interpreter import Program
from evals.reach import lower_is_better, providers_of, rate_name
from evals.results import Subject, Verdict
from evals.scoring import resolve
from media import store
from tests.evals.support import program, run
from tests.providers.calling import Job
from tests.providers.formats.shapes import speaking

AUDIO, IMAGE = f"media:audio/wav;{'a' * 64}", f"media:image/png;{'b' * 64}"
TEXTS = st.text("aAbé ,.'-\n\t", max_size=30)
CLEAN = jiwer.Compose(
    [
        jiwer.ToLowerCase(),
        jiwer.SubstituteRegexes({f"[{re.escape(string.punctuation)}]": "", r"\s+": " "}),
        jiwer.Strip(),
    ]
)
VERDICT = '{"reason": "It has a hat.", "score": 0.9}'


def counts(result):
    return [int(number) for number in re.match(r"(\d+) errors? in (\d+) ", result.reason).groups()]


@pytest.mark.parametrize("normalise", [True, False])
@pytest.mark.parametrize(("kind", "rate"), [("word_error_rate", jiwer.wer), ("character_error_rate", jiwer.cer)])
@given(said=TEXTS, heard=TEXTS)
def test_error_rates_are_jiwers(kind, rate, normalise, said, heard):
    result = run(program(kind, normalise=normalise), heard, said)
    if normalise:
        said, heard = CLEAN(said), CLEAN(heard)
    if said.strip():
        errors, length = counts(result)
        assert (errors / length, result.score) == (rate(said, heard), min(rate(said, heard), 1))
    else:
        assert (result.verdict, result.score) == (Verdict.SKIPPED, None)


def test_the_counts_in_the_reasons_add_up_to_the_rate_of_the_corpus():
    said, heard = ["one", "two three four five"], ["a b c", "two three four"]
    each = [counts(run(program("word_error_rate"), *pair)) for pair in zip(heard, said, strict=True)]
    errors, words = map(sum, zip(*each, strict=True))
    assert errors / words == jiwer.wer(said, heard) == 0.8


@pytest.mark.parametrize("output", [AUDIO, IMAGE])
@pytest.mark.parametrize(
    ("kind", "options"),
    [
        *((kind, {}) for kind in ("exact_match", "contains", "word_error_rate", "json_valid", "personal_data")),
        ("python", {"code": "def evaluate(output):\n    return False"}),
        ("judge", {"provider": "p", "model": "m"}),
    ],
)
def test_a_check_of_text_skips_media(kind, options, output):
    result = run(program(kind, **options), output, "Hello")
    assert (result.verdict, result.score) == (Verdict.SKIPPED, None)
    assert result.reason == f"skipped: missing text, as the answer is {'audio' if output == AUDIO else 'an image'}"


def test_nor_is_an_expected_file_compared_as_text():
    assert run(program("contains"), "Hello", IMAGE).reason == "skipped: missing text, as Expected is an image"


def test_figures_are_checked_whatever_the_answer():
    assert run(program("latency", max_ms=10), AUDIO, latency_ms=5).verdict == Verdict.PASSED


@pytest.fixture
def scored(provider, project):
    def scored(check, subject, model="strong", **options):
        scoring = resolve(project, {"check": check, "provider": "local", "model": model, **options}, None)
        assert providers_of(scoring.graph) == [str(provider.pk)]
        job = Job(provider)
        return job.run(Program(scoring.graph, scoring.mapping, scoring.threshold).run(subject, job.caller.call))

    return scored


@pytest.fixture
def kept(project):
    return lambda content: str(store.write(project.pk, content).reference)


@pytest.mark.parametrize(
    ("said", "options", "verdict", "score", "reason"),
    [
        ("good morning to you", {}, Verdict.PASSED, 0, "0 errors in 4 words. Heard “good morning to you”"),
        ("good morning", {}, Verdict.FAILED, 0.5, "2 errors in 4 words"),
        ("good morning to you", {"normalise": False}, Verdict.FAILED, 0.5, "2 errors in 4 words"),
        ("good morning to yo", {"by_character": True}, Verdict.PASSED, 1 / 19, "1 error in 19 characters"),
    ],
)
def test_speech_is_transcribed_back(scored, kept, mock, said, options, verdict, score, reason):
    result = scored("transcribed_back", Subject(kept(spoken(said)), "Good morning to you!"), **options)
    assert (result.verdict, result.score, result.raw) == (verdict, score, said)
    assert result.reason.startswith(reason)
    assert set(mock.requests[0]) == {"model", "file"}


@pytest.mark.parametrize(("by_character", "name"), [(False, "WER"), (True, "CER")])
def test_a_rate_is_named_for_what_it_counts(by_character, name):
    check = read_check("transcribed_back", {"provider": "local", "model": "m", "by_character": by_character})
    assert rate_name(graph_of(Node("check", check))) == name


def test_fewer_errors_are_better():
    kinds = [kind for kind in CHECKS if lower_is_better({"steps": [{"kind": kind}]})]
    assert {"word_error_rate", "character_error_rate", "transcribed_back"} <= set(kinds)


@pytest.mark.parametrize(
    ("check", "subject", "lacks"),
    [
        ("transcribed_back", Subject("Hello", "Hello"), "audio, as the answer is text"),
        ("transcribed_back", Subject(IMAGE, "Hello"), "audio, as the answer is an image"),
        ("transcribed_back", Subject(AUDIO, "…"), "the text that was spoken"),
        ("transcribed_back", Subject(AUDIO, {"a": "Hello", "b": "Hi"}), "the text that was spoken"),
        ("vision_judge", Subject("Hello", "Hello"), "an image, in the answer or the row"),
        ("vision_judge", Subject(AUDIO, "Hello"), "text or an image, as the answer is audio"),
    ],
)
def test_a_check_of_media_skips_what_it_cannot_take_and_calls_nothing(scored, mock, check, subject, lacks):
    result = scored(check, subject)
    assert (result.verdict, result.reason, mock.requests) == (Verdict.SKIPPED, f"skipped: missing {lacks}", [])


def test_a_provider_that_cannot_transcribe_is_refused_at_once(scored, provider, admin):
    speaking("anthropic", provider, admin)
    with pytest.raises(ValidationError, match="has no STT models"):
        scored("transcribed_back", Subject(AUDIO))


def shown(request):
    """The parts of the user's turn: texts, and the bytes of images."""
    parts = request["messages"][1]["content"]
    return [part.get("text") or base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts]


def test_a_vision_judge_sees_the_answer_and_the_image_that_was_edited(scored, kept, mock):
    mock.answer = lambda _: VERDICT
    subject = Subject(kept(picture("after")), "Add a hat", fields={"photo": kept(picture("before")), "clip": AUDIO})
    result = scored("vision_judge", subject)
    assert (result.verdict, result.score, result.reason) == (Verdict.PASSED, 0.9, "It has a hat.")
    text, *images = shown(mock.requests[0])
    assert re.search(r"\nAdd a hat\n.*<output-\w+>\n\[image 1\]\n", text, re.S)
    assert images == [
        *("[image 1], the answer under test:", picture("after")),
        *("[image 2], the row's “photo”:", picture("before")),
    ]


def test_a_vision_judge_sees_the_images_of_a_chat_and_another_judge_only_their_names(scored, kept, mock):
    mock.answer = lambda _: VERDICT
    image = kept(picture("cat"))
    asked = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": image}}]}]
    for check in ("vision_judge", "relevance"):
        scored(check, Subject("A cat", asked))
    assert shown(mock.requests[0])[1:] == ["[image 1]:", picture("cat")]
    assert f"[PNG image {image[-64:-56]}]" in mock.requests[1]["messages"][1]["content"]
