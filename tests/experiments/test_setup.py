from html.parser import HTMLParser

import pytest

from evals.actions import save_eval
from experiments.models import Experiment
from prompts.actions import publish
from tests.datasets.factories import make_dataset
from tests.experiments.factories import NUMBER, STRONG, WEAK, finished, ingest, make_sums, record_of, run

pytestmark = pytest.mark.usefixtures("provider")


class Form(HTMLParser):
    """The set-up form as a browser would post it."""

    def __init__(self, member, path):
        super().__init__()
        self.client, self.url = member.client, f"{member.actor.project.get_absolute_url()}experiments/{path}"
        self._show(self.client.get(self.url))

    def press(self, button=None, **typed):
        """With no button, the main one."""
        typed = {name.replace("__", "-"): value for name, value in typed.items()}
        return self._show(self.client.post(self.url, self.values | typed | ({"do": button} if button else {})))

    @property
    def problems(self):
        return {problem.anchor: problem.message for problem in self.reply.context["problems"]}

    @property
    def spec(self):
        return self.reply.context["setup"].spec()

    def _show(self, reply):
        self.reply, self.values, self._open = reply, {}, None
        self.feed(reply.text)
        return self

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "input" and "type" in attrs and (attrs["type"] != "checkbox" or "checked" in attrs):
            value = attrs.get("value", "on" * (attrs["type"] == "checkbox"))
            self.values.setdefault(attrs["name"], []).append(value.replace("\n", ""))
        elif tag in ("select", "textarea"):
            self._open = attrs["name"]
        elif tag == "option" and self._open and ("selected" in attrs or self._open not in self.values):
            self.values[self._open] = attrs["value"]

    def handle_data(self, data):
        if self.lasttag == "textarea" and self._open:
            self.values[self._open] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self._open = None


def ask(editor, text="Solve: {{q}}", **options):
    return publish("ask", [{"role": "user", "content": text}], actor=editor.actor, **options)


def test_with_no_dataset_it_says_what_to_do_first(editor):
    assert "Import a dataset" in Form(editor, "new/").reply.text


def test_a_model_is_all_that_a_first_run_needs(editor):
    make_sums(editor)
    form = Form(editor, "new/")
    assert list(form.problems) == ["id_columns1-model"]
    assert 'aria-invalid="true"' not in form.reply.text
    assert "What is 1 + 1?" in form.press("refresh", columns1__model="strong").reply.text
    assert not Experiment.objects.exists()
    assert form.press().reply.url == Experiment.objects.get().get_absolute_url()


def test_a_prompt_without_a_variable_is_warned_of_before_the_run(editor):
    make_sums(editor)
    prompt = ask(editor).prompt_id
    ask(editor, "Be brief.")
    pages = [Form(editor, f"new/?prompt={prompt}&version={n}").press("refresh", columns1__model="weak") for n in (1, 2)]
    assert ["Every row would get the same request" in page.reply.text for page in pages] == [False, True]


def test_several_models_make_a_column_each_on_the_asked_prompt(editor):
    make_sums(editor)
    make_dataset(editor.actor, [{"other": "x"}], name="newer")
    version = ask(editor)
    ask(editor, "Later: {{q}}")
    Form(editor, f"new/?prompt={version.prompt_id}&version=1").press(columns1__model="strong, weak")
    assert [column.label for column in Experiment.objects.get().columns.all()] == ["strong · ask v1", "weak · ask v1"]


def test_add_a_prompt_takes_a_version_that_no_column_has_and_labels_lead_with_it(editor):
    make_sums(editor)
    version = ask(editor)
    ask(editor, "Later: {{q}}")
    form = Form(editor, f"new/?prompt={version.prompt_id}&version=1")
    form.press("reprompt:columns1", columns1__model="strong").press()
    assert [column.label for column in Experiment.objects.get().columns.all()] == ["ask v1 · strong", "ask v2 · strong"]


def test_right_answers_that_fail_exact_match_lead_to_contains(editor, pump, mock):
    make_sums(editor, 3)
    hint = "Score with Contains instead"
    wrong = ingest(editor, ["none", "none", "It is 4."], scorers=[{"check": "exact_match"}])
    wordy = run(editor, scorers=[{"check": "exact_match"}])
    assert [hint in editor.client.get(one["url"]).text for one in (wrong, wordy)] == [False, True]
    Form(editor, f"{wordy['id']}/edit/?contains").press()
    assert (finished(editor, wordy)["columns"][0]["passed"], len(mock.requests)) == (3, 3)
    assert hint not in editor.client.get(wordy["url"]).text


def test_a_verdict_offers_to_promote_the_better_column_and_stands_in_the_list(editor, viewer, pump):
    make_sums(editor)
    version = ask(editor)
    experiment = run(editor, columns=[one | {"prompt": "ask", "version": 1} for one in (WEAK, STRONG)])
    link = (
        f"reviews/new/{version.prompt_id}/1/?experiment={experiment['id']}&amp;column={experiment['columns'][1]['id']}"
    )
    assert [link in one.client.get(experiment["url"]).text for one in (editor, viewer)] == [True, False]
    assert "0 regressed, 2 improved" in viewer.client.get("/p/support/experiments/").text


def test_compare_models_copies_the_set_up_and_remove_keeps_the_rest(editor):
    make_sums(editor)
    form = Form(editor, "new/").press("compare:columns1", columns1__model="strong", columns1__temperature="0")
    assert [(one["model"], one["params"]) for one in form.spec["columns"]] == [
        ("strong", {"temperature": 0}),
        ("weak", {"temperature": 0}),
    ]
    assert [one["model"] for one in form.press("remove:columns1").spec["columns"]] == ["weak"]


@pytest.mark.parametrize(
    ("field", "typed"),
    [
        ("columns1-temperature", "9"),
        ("columns1-max_tokens", "many"),
        ("columns1-params", "{oops"),
        ("columns1-params", '{"stream": true}'),
        ("columns1-provider", "gone"),
        ("columns1-prompt", "gone:1"),
        ("columns1-model", "x" * 300),
        ("scorers1-name", "x" * 300),
        ("run-dataset", "gone"),
        ("run-repetitions", "0"),
        ("run-limit", "1" + "0" * 30),
        ("run-spending_cap", "5"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refusal_stands_at_its_field_and_starts_nothing(editor, field, typed):
    make_sums(editor)
    form = Form(editor, "new/").press(**{"columns1-model": "strong", "run-name": "Kept", field: typed})
    assert list(form.problems) == [f"id_{field}"]
    assert f'id="id_{field}_error"' in form.reply.text
    assert form.values["run-name"] == ["Kept"]
    assert not Experiment.objects.exists()


def test_a_missing_variable_is_blamed_on_the_prompt(editor):
    make_sums(editor)
    version = ask(editor, "{{question}}", model="strong")
    assert "{{question}}" in Form(editor, f"new/?prompt={version.prompt_id}").problems["id_columns1-prompt"]


def test_of_several_columns_those_to_send_must_be_ticked(editor):
    make_dataset(editor.actor, [{"q": "Hello", "hint": "giveaway"}])
    form = Form(editor, "new/").press(columns1__model="strong")
    assert list(form.problems) == ["id_columns1-inputs"]
    assert "q: Hello" in form.press("refresh", columns1__inputs="q").reply.text


def test_a_saved_evals_inputs_must_be_mapped_and_a_run_level_one_is_not_offered(editor):
    make_sums(editor)
    judge = {"check": "judge", **STRONG, "rubric": "Backed by {{context}}"}
    saved = save_eval("grounded", check=judge, actor=editor.actor).eval
    whole = save_eval("whole", check=NUMBER, level="run", actor=editor.actor).eval
    form = Form(editor, "new/").press(f"score:{saved.pk}", columns1__model="strong")
    assert "is not applicable" in form.reply.text
    assert f"score:{whole.pk}" not in form.reply.text
    [anchor] = form.problems
    form.press(**{anchor.removeprefix("id_"): "field:q"})
    assert Experiment.objects.get().scorers.last().mapping["context"] == "field:q"


def test_each_step_must_be_in_order_before_the_next(editor):
    make_sums(editor)
    form = Form(editor, "new/?guided")
    assert form.press("step:3").values["step"] == ["2"]
    assert form.press("step:3", columns1__model="strong").values["step"] == ["3"]
    assert form.press("step:1").values["columns1-model"] == ["strong"]


def test_running_again_takes_the_prompts_latest_version_and_its_settings(editor, pump):
    make_sums(editor)
    ask(editor, model="weak", params={"temperature": 1})
    first = run(editor, columns=[{"provider": "local", "prompt": "ask", "params": {"seed": 3}}], limit=4)
    ask(editor, "Carefully: {{q}}", model="strong", params={"temperature": 0})
    Form(editor, f"new/?from={first['id']}").press()
    second = Experiment.objects.get(number=2)
    [column] = second.columns.all()
    assert (column.label, column.params) == ("strong · ask v2", {"temperature": 0, "seed": 3})
    assert (second.row_count, str(second.baseline_id)) == (4, first["id"])
    assert second.scorers.get().fingerprint == record_of(first).scorers.get().fingerprint
    finished(editor, {"id": second.pk})


def test_an_untouched_edit_runs_nothing_however_the_run_was_set_up(editor, pump):
    make_dataset(editor.actor, [{"q": "1 + 1", "hint": "two", "gold": "2"}])
    ask(editor, params={"temperature": 1, "top_p": 0.5})
    save_eval("sum", check=NUMBER | {"threshold": 0.2}, actor=editor.actor)
    schema = {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}}
    columns = [
        STRONG | {"prompt": "ask", "params": {"temperature": None, "response_format": schema}},
        WEAK | {"inputs": ["hint", "q"], "params": {"temperature": 0, "response_format": {"type": "json_object"}}},
    ]
    scorers = [
        {"eval": "sum", "required": False, "extract": {"after": "\nA: "}},
        {"check": "contains", "ignore_case": False, "mapping": {"expected": "field:hint"}, "threshold": 1},
        {"check": "json_schema", "schema": {}},
        {"check": "json_schema", "schema": {"type": "object"}},
        {"check": "judge", **STRONG, "rubric": " Line\nand {{hint}} ", "name": "Mine", "params": {"seed": 1}},
        {"check": "cost", "max_usd": 0},
    ]
    experiment = run(editor, columns=columns, scorers=scorers, base_column="gold")
    form = Form(editor, f"{experiment['id']}/edit/").press("refresh")
    assert form.problems == {}
    assert form.reply.context["change"].summary == ""


def test_an_edit_says_what_will_run_then_runs_only_that(editor, pump, mock):
    make_sums(editor)
    experiment = run(editor)
    form = Form(editor, f"{experiment['id']}/edit/").press("compare:columns1")
    assert form.reply.context["forecast"].calls == 10
    form.press()
    finished(editor, experiment)
    assert [request["model"] for request in mock.requests] == ["strong"] * 10 + ["weak"] * 10


def test_an_ingested_runs_scorers_can_be_edited(editor, pump):
    make_sums(editor, 2)
    experiment = ingest(editor, ["2", "9"])
    Form(editor, f"{experiment['id']}/edit/").press("score:number").press()
    assert finished(editor, experiment)["columns"][0]["passed"] == 1


def test_it_needs_an_editor_and_this_projects_things(editor, viewer, outsider):
    make_sums(editor)
    theirs = make_sums(outsider)
    assert Form(viewer, "new/").reply.status_code == 403
    for query in [f"dataset={theirs.pk}", "dataset=x", f"from={theirs.pk}", f"prompt={theirs.pk}&version=1"]:
        assert Form(editor, f"new/?{query}").reply.status_code == 404


def test_the_page_takes_a_fixed_number_of_queries(editor, django_assert_num_queries):
    make_sums(editor, 200)
    for name in "abc":
        save_eval(name, check=NUMBER, actor=editor.actor)
        ask(editor)
    form = Form(editor, "new/")
    with django_assert_num_queries(18):
        form.press("refresh", columns1__model="strong")


def test_an_eval_of_tool_calls_can_be_picked_only_once_a_column_offers_tools(editor):
    dataset, code = make_sums(editor, 1), "def evaluate(tool_calls):\n    return bool(tool_calls)"
    saved = save_eval("calls", check={"check": "python", "code": code}, actor=editor.actor)
    button = f'value="score:{saved.eval_id}"'
    form = Form(editor, f"new/?dataset={dataset.pk}")
    assert "no column offers its model any tools" in form.reply.text
    assert button not in form.reply.text
    tools = '{"tools": [{"type": "function", "function": {"name": "add"}}]}'
    assert button in form.press("preview", columns1__params=tools).reply.text
