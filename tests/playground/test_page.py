import pytest

from experiments.models import Experiment
from prompts.actions import publish
from prompts.models import PromptVersion
from tests.experiments.factories import make_sums

PAGE = "/p/support/playground/"


@pytest.fixture
def version(editor):
    return publish("qa", [{"role": "user", "content": "{{q}}"}], params={"temperature": 0}, actor=editor.actor)


@pytest.fixture
def opened(provider, editor, version):
    """The form as a browser would post it after "Open in playground"."""
    make_sums(editor)
    page = editor.client.get(PAGE, {"prompt": version.prompt_id})
    return form_of(page) | {"columns1-model": ["strong"]}


def form_of(page):
    return dict(page.context["panels"][0].data.lists())


def test_opened_from_a_dataset_it_asks_for_the_first_rows_inputs(provider, editor):
    page = editor.client.get(PAGE, {"dataset": make_sums(editor).pk})
    assert page.context["variables"].from_row == [("q", True, "What is 1 + 1?")]


def test_an_untouched_panel_runs_its_version_and_an_edited_one_is_published(editor, opened):
    form = form_of(editor.client.post(PAGE, opened | {"do": "copy:columns1"}))
    editor.client.post(PAGE, form | {"do": "run", "columns2-content": "Add up: {{q}}", "run-limit": 4})
    run = Experiment.objects.get()
    assert [(column.prompt_version.number, column.model) for column in run.current.columns] == [
        (1, "strong"),
        (2, "strong"),
    ]
    assert (run.row_count, [scorer.name for scorer in run.current.scorers]) == (4, ["Exact match"])


def test_a_refused_run_publishes_nothing_and_blames_its_panel(editor, opened):
    page = editor.client.post(PAGE, opened | {"do": "run", "columns1-content": "{{nowhere}}"})
    assert "{{nowhere}}" in page.context["panels"][0].non_field_errors()[0]
    assert (PromptVersion.objects.count(), Experiment.objects.count()) == (1, 0)


def test_saving_twice_makes_one_version(editor, opened):
    for _ in range(2):
        editor.client.post(PAGE, opened | {"do": "save:columns1", "columns1-temperature": "1"})
    assert [(one.number, one.params["temperature"]) for one in PromptVersion.objects.all()] == [(2, 1), (1, 0)]


@pytest.mark.parametrize("wish", ["save:columns1", "run"])
def test_a_panel_needs_a_name_to_be_saved(editor, opened, wish):
    page = editor.client.post(PAGE, opened | {"do": wish, "columns1-name": ""})
    assert "Name the prompt" in page.context["panels"][0].errors["name"][0]


def test_loading_a_version_replaces_the_panel_and_keeps_its_model(editor, version, opened):
    page = editor.client.post(PAGE, opened | {"columns1-content": "Other", "columns1-load": f"{version.prompt_id}:1"})
    (panel,) = page.context["panels"]
    assert (panel.saved, panel.typed("model")) == (version, "strong")


@pytest.mark.parametrize(("row", "given"), [(3, {"q": "What is 3 + 1?"}), (11, {}), (0, {}), ("x", {})])
def test_variables_come_from_the_chosen_row_without_expected(editor, opened, row, given):
    page = editor.client.post(PAGE, opened | {"variables-origin": opened["run-dataset"], "variables-row": row})
    assert page.context["variables"].given == given


def test_it_opens_with_no_provider_and_with_no_dataset(editor, request):
    assert "no model to ask yet" in editor.client.get(PAGE).text
    request.getfixturevalue("provider")
    assert "no dataset yet" in editor.client.get(PAGE).text
