import json

import pytest

from analysis.models import Mark, Sample
from datasets.actions.erasure import erase_row
from evals.actions import save_eval
from evals.scoring import drawing_of
from monitoring.actions import grading
from monitoring.models import Question, Result
from prompts.actions import publish as publish_prompt
from tests.datasets.factories import make_dataset, post_file
from tests.experiments.factories import accepted, ingest, make_sums
from tests.monitoring.support import NO, YES, answers, at_rest, contains, judge, live_triage, publish
from tests.promotions.steps import promote
from tests.support.results import new_version, scored

EVAL = "/api/v1/evals/tone"
LABELLED = [("yes, gladly", "pass"), ("yes, idiot", "fail"), ("sure", "pass"), ("no", "fail"), ("unlabelled", "")]


def trust(member, **query):
    return accepted(member.api.get(f"{EVAL}/trust", query))


def matrices(member, **query):
    """By source: true passes, false passes, false fails, true fails, and no verdict."""
    return {one["source"]: tuple(one["confusion"].values()) for one in trust(member, **query)["evidence"]}


def examine(member, **body):
    exam = accepted(member.api.post(f"{EVAL}/exams", {"dataset": "labelled", "label": "label"} | body))
    at_rest()
    return f"dataset-{exam['id']}"


def known_cases(member, check, **body):
    graph = drawing_of(save_eval("scratch", check=check, actor=member.actor))
    return accepted(member.api.post(f"{EVAL}/known-cases", {"graph": graph, **body}))


def outputs(cases):
    return [case["output"] for case in cases]


@pytest.fixture
def labelled(editor):
    return make_dataset(
        editor.actor, [{"q": "Well?", "output": o, "label": label} for o, label in LABELLED], "labelled"
    )


@pytest.mark.parametrize(("model", "agreed", "kappa"), [("GPT-4", 95, 0.8977), ("ChatGPT", 80, 0.6025)])
def test_llmbar_s_recorded_judges(pump, editor, provider, mock, public_data, model, agreed, kappa):
    recorded = json.loads((public_data / f"llmbar/{model}-Vanilla-result.json").read_text())

    def replay(request):
        asked = request["messages"][-1]["content"]
        [row] = [
            row
            for row in recorded
            if all(text.strip() in asked for text in (row["input"], row["output_1"], row["output_2"]))
        ]
        return YES if row["results"][0]["swap = False"]["winner"] == "1" else NO

    mock.answer, rubric = replay, "Is the output better than this one?\n{{output_2}}"
    accepted(post_file(editor, (public_data / "llmbar/dataset.json").read_bytes(), "dataset.json", "labelled"))
    version = new_version(editor, check=judge(rubric, model=model, mapping={"input": "field:input"}))
    source = examine(editor, output="output_1", passing="1")
    [evidence] = trust(editor)["evidence"]
    assert (evidence["agreed"], evidence["cases"], round(evidence["kappa"], 4)) == (agreed, 100, kappa)
    assert len(editor.api.get(f"{EVAL}/disagreements", {"source": source}).json()["results"]) == 100 - agreed
    assert (
        f"agrees on {agreed} of 100, kappa {kappa}"
        in editor.client.get(f"{version.eval.get_absolute_url()}trust/").text
    )


def test_a_labelled_dataset_gives_the_matrix_and_the_disagreements(pump, editor, labelled):
    new_version(editor)
    source = examine(editor)
    assert matrices(editor) == {source: (1, 1, 1, 1, 0)}
    first = editor.api.get(f"{EVAL}/disagreements", {"source": source, "limit": 1}).json()
    second = editor.api.get(first["next"]).json()
    assert (outputs(first["results"] + second["results"]), second["next"]) == (["yes, idiot", "sure"], None)


@pytest.mark.parametrize("label", ["label", None])
def test_the_judge_is_never_shown_the_label(pump, editor, provider, mock, label):
    make_dataset(editor.actor, [{"q": "Well?", "output": "Hi", label or "expected": "splendid"}], "labelled")
    mock.answer = lambda _: YES
    new_version(editor, check=judge())
    accepted(
        editor.api.post(
            f"{EVAL}/exams", {"dataset": "labelled", "passing": "Splendid"} | ({"label": label} if label else {})
        )
    )
    at_rest()
    assert "Well?" in str(mock.requests)
    assert "splendid" not in str(mock.requests)


def test_a_judge_s_error_is_no_disagreement(pump, editor, provider, mock, labelled):
    mock.answer = lambda request: "hmm" if "idiot" in str(request) else YES
    new_version(editor, check=judge())
    source = examine(editor)
    assert matrices(editor) == {source: (2, 1, 0, 0, 1)}


@pytest.mark.parametrize(
    ("body", "field"), [({"label": "q"}, "passing"), ({"passing": "good"}, "passing"), ({"output": "x"}, "output")]
)
def test_labels_that_cannot_be_read_are_refused(editor, labelled, body, field):
    new_version(editor)
    assert field in editor.api.post(f"{EVAL}/exams", {"dataset": "labelled", "label": "label"} | body).json()


def test_erasing_a_row_erases_what_was_said_of_it(pump, admin, labelled):
    new_version(admin)
    examine(admin)
    erase_row(labelled, labelled.rows[0].scenario, actor=admin.actor)
    assert Mark.objects.count() == 3


def test_review_answers_are_held_against_what_the_judge_said_before_asking(pump, editor, provider, mock):
    mock.answer = lambda _: NO
    live_triage(editor)
    answers(editor, "refund one", "refund two", "refund three")
    at_rest()
    for question, choice in zip(Question.objects.all(), ["fine", "rude", "rude"], strict=True):
        grading.answer(question, choice, actor=editor.actor)
    at_rest()
    assert matrices(editor) == {"reviews": (0, 0, 1, 2, 0)}


def test_a_correction_holds_for_every_version_and_gives_no_corrected_rate(editor):
    [result] = scored(new_version(editor), "P", first=1)
    scored(new_version(editor), "F", first=1)
    grading.correct(result, "failed", actor=editor.actor)
    assert [matrices(editor, version=n)["corrections"] for n in (1, 2)] == [(0, 1, 0, 0, 0), (0, 0, 0, 1, 0)]
    assert (trust(editor)["evidence"][0]["biased"], trust(editor)["sample"]) == (True, None)


def test_a_graded_sample_corrects_a_lenient_judge(editor):
    scored(new_version(editor), "P" * 900 + "F" * 100, first=0)
    accepted(editor.api.post(f"{EVAL}/sample", {"size": 100}))
    assert trust(editor)["sample"]["corrected"] is None
    for question in Question.objects.select_related("result"):
        grading.answer(question, "pass" if question.result.target_id < 500 else "fail", actor=editor.actor)
    sample = trust(editor)["sample"]
    assert (sample["pass_rate"], sample["graded"]) == (0.9, 100)
    assert sample["corrected"]["rate"] == pytest.approx(0.5, abs=0.25)  # five standard errors: the draw is not seeded
    assert sample["corrected"]["high"] < 0.9


def test_a_larger_sample_or_another_version_s_asks_only_what_is_new(editor):
    scored(new_version(editor), "P" * 200, first=0)
    scored(new_version(editor), "F" * 200, first=0)
    for version, size in ((1, 20), (1, 30), (2, 30)):
        accepted(editor.api.post(f"{EVAL}/sample", {"size": size, "version": version}))
    assert Question.objects.count() == len(Sample.objects.last().targets) == 30


def test_saving_shows_which_known_cases_are_fixed_and_broken(pump, editor, labelled):
    publish(editor)
    answers(editor, "gladly")
    at_rest()
    grading.correct(Result.objects.get(), "passed", actor=editor.actor)
    examine(editor)
    better, worse = known_cases(editor, contains("gladly")), known_cases(editor, contains("no"))
    assert (outputs(better["fixes"]), better["breaks"], better["still_wrong"]) == (["gladly", "yes, idiot"], [], 1)
    assert outputs(worse["breaks"]) == ["yes, gladly", "no"]


def test_a_changed_judge_is_called_only_when_asked(pump, editor, provider, mock, labelled):
    mock.answer = lambda _: YES
    new_version(editor, check=judge())
    examine(editor)
    mock.answer = lambda request: NO if "idiot" in str(request) else YES
    assert known_cases(editor, judge())["still_right"] == 2
    assert (known_cases(editor, judge("Is it kind?"))["need_judge"], len(mock.requests)) == (4, 4)
    assert outputs(known_cases(editor, judge("Is it kind?"), ask_judge=True)["fixes"]) == ["yes, idiot"]


def test_experiments_and_reviews_show_each_judge_s_standing_or_that_it_has_none(pump, editor, provider, mock, labelled):
    mock.answer = lambda _: YES
    new_version(editor, check=judge())
    examine(editor)
    make_sums(editor, 2)
    publish_prompt("qa", [{"role": "user", "content": "{{q}}"}], actor=editor.actor)
    scorers = [{"eval": "tone"}, judge("Is it brief?"), contains("2")]
    run = ingest(editor, ["2", "3"], scorers=scorers, prompt="qa", version=1)
    judges = editor.api.get(f"/api/v1/experiments/{run['id']}/judges").json()["results"]
    assert [one["standing"] and one["standing"]["agreed"] for one in judges] == [2, None]
    review = accepted(promote(editor, 1, run, override_reason="Needed now"))
    for path in (f"experiments/{run['id']}/", f"reviews/{review['id']}/"):
        text = editor.client.get(f"/p/support/{path}").text
        assert "agrees on 2 of 4" in text
        assert "has not been checked against people" in text


def test_the_pages_lead_from_no_results_through_grading_back_to_trust(editor):
    version = new_version(editor)
    address = f"{version.eval.get_absolute_url()}trust/"
    assert "v1 has no results to draw from yet" in editor.client.get(address).text
    scored(version, "P" * 10, first=0)
    accepted(editor.api.post(f"{EVAL}/sample", {"size": 10}))
    assert "Grade them" in editor.client.get(address).text
    last = f"/p/support/grading/{Question.objects.latest('pk').pk}/"
    assert f'href="{address}"' in editor.client.post(last, {"answer": "pass"}, follow=True).text
