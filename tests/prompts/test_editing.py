import pytest

from prompts.actions import move_label, publish, save_draft
from prompts.models import Draft, Prompt, PromptVersion
from prompts.wording import changes
from tests.datasets.factories import make_dataset
from tests.prompts.conftest import saying

NEW = "/p/support/prompts/new/"
TYPED = {"name": "qa", "role": ["system", "user"], "content": ["", "Two\r\nlines"], "base": 0}


def test_the_editor_publishes_what_was_typed(editor):
    editor.client.post(NEW, TYPED | {"temperature": ".5", "params": '{"top_p": 1}'})
    version = PromptVersion.objects.get()
    assert (version.messages, version.params) == (saying("Two\nlines"), {"temperature": 0.5, "top_p": 1})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tools": "[{"}, "cannot be read"),
        ({"params": "[1]"}, "Give an object"),
        ({"temperature": "NaN"}, "NaN"),
        ({"role": ["user", "json"]}, "Message 2 cannot be read"),
        ({"role": ["user", "robot"]}, "needs one of these roles"),
        ({"temperature": "7"}, "from 0 to 2"),
        ({"name": "a/b"}, "cannot hold a slash"),
        ({"name": ".."}, "more than dots"),
    ],
)
def test_a_refusal_says_why_and_keeps_the_text(editor, change, cause):
    page = editor.client.post(NEW, TYPED | change).text
    assert cause in page
    assert "Two\nlines" in page
    assert not Prompt.objects.exists()


def test_a_new_prompt_never_becomes_a_version_of_another(editor, versions):
    assert "already has a prompt" in editor.client.post(NEW, TYPED).text


def test_a_version_published_meanwhile_is_pointed_out_once(editor, versions):
    path = f"{versions[0].prompt.get_absolute_url()}edit/"
    refused = editor.client.post(path, TYPED | {"base": 1})
    assert "v2 was published while you were editing" in refused.text
    assert editor.client.post(path, TYPED | {"base": refused.context["form"]["base"].value()}).url.endswith("version=3")


def test_a_draft_is_not_served_until_it_is_published(editor):
    draft = editor.api.post("/api/v1/prompt-drafts", {"name": "qa", "messages": saying("Hi")}).json()
    assert editor.api.get("/api/v1/prompts/qa").status_code == 404
    path = f"/api/v1/prompts/qa/drafts/{draft['id']}/publish"
    assert [editor.api.post(path).status_code for _ in range(2)] == [201, 404]
    assert editor.api.get("/api/v1/prompts/qa").json()["messages"] == saying("Hi")


def test_each_person_has_a_draft_of_their_own(editor, approver, versions):
    save_draft("qa", saying("First try"), actor=editor.actor)
    mine = save_draft("qa", saying("Second try"), actor=editor.actor)
    save_draft("qa", saying("Another idea"), actor=approver.actor)
    assert Draft.objects.count() == 2
    assert "Second try" in editor.client.get(f"{mine.prompt.get_absolute_url()}edit/").text
    assert "Second try" in approver.client.get(f"{mine.prompt.get_absolute_url()}drafts/{mine.pk}/").text
    assert approver.api.delete(f"/api/v1/prompts/qa/drafts/{mine.pk}").status_code == 403


def test_an_unpublished_prompt_goes_with_its_draft(editor):
    draft = save_draft("qa", saying("Hi"), actor=editor.actor)
    assert "Nothing is published yet" in editor.client.get(draft.prompt.get_absolute_url()).text
    assert editor.client.post(f"{draft.prompt.get_absolute_url()}drafts/{draft.pk}/discard/").url.endswith("/prompts/")
    assert not Prompt.objects.exists()


def test_a_diff_pairs_messages_and_settings():
    before = Draft(messages=saying("Be brief"), model="small", params={"seed": 1})
    after = Draft(messages=[{"role": "system", "content": "Hi"}, *saying("Be brief")], model="large", params={})
    states = [(change.title, change.state) for change in changes(before, after)]
    assert states == [("system", "added"), ("user", "same"), ("model", "changed"), ("seed", "removed")]


def test_a_message_added_above_an_edited_one_does_not_hide_the_edit():
    before = Draft(messages=saying("Be brief"))
    after = Draft(messages=[{"role": "system", "content": "Hi"}, *saying("Be kind")])
    assert [(change.title, change.state) for change in changes(before, after)] == [
        ("system", "added"),
        ("user", "changed"),
    ]


def test_any_two_versions_can_be_compared(viewer, versions):
    page = viewer.client.get(f"{versions[0].prompt.get_absolute_url()}diff/?from=2&to=1").text
    assert "<del>fully</del><ins>briefly</ins>" in page
    [change] = viewer.api.get("/api/v1/prompts/qa/diff?before=1").json()["changes"]
    assert {"kind": "added", "text": "fully"} in change["pieces"]


def test_a_viewer_sees_no_controls_and_an_outsider_nothing(viewer, outsider, versions):
    prompt = versions[0].prompt
    assert "Run in experiment" not in viewer.client.get(prompt.get_absolute_url()).text
    assert viewer.client.post(f"{prompt.get_absolute_url()}versions/1/restore/").status_code == 403
    assert outsider.client.get(f"/p/elsewhere/prompts/{prompt.pk}/").status_code == 404


def test_the_list_and_a_prompt_take_a_fixed_number_of_queries(editor, django_assert_num_queries):
    for number in range(20):
        version = publish(f"prompt {number % 4}", saying("Hi"), actor=editor.actor)
        move_label(f"label-{number}", version, actor=editor.actor)
    client, api = editor.client, editor.api
    with django_assert_num_queries(8):
        client.get("/p/support/prompts/")
    with django_assert_num_queries(15):
        client.get(version.get_absolute_url())
    with django_assert_num_queries(5):
        assert [prompt["version"] for prompt in api.get("/api/v1/prompts").json()["results"]] == [5] * 4


def test_the_editor_offers_the_datasets_columns_and_spots_a_near_miss(editor):
    make_dataset(editor.actor, [{"Ticket text": "Help", "expected": "billing"}])
    assert editor.client.get("/p/support/prompts/new/").context["offered"] == [("qa", ["Ticket text"])]
    typed = {"role": "user", "content": "{{ticket_text}} {{Ticket text}} {{tone}}"}
    assert editor.client.post("/p/support/prompts/variables/", typed).context["misspelt"] == [
        ("ticket_text", "Ticket text")
    ]


def test_a_temperature_that_is_no_number_is_refused_in_plain_words(editor):
    typed = {"name": "ask", "role": "user", "content": "Hi", "base": 0, "temperature": "hot"}
    assert editor.client.post("/p/support/prompts/new/", typed).context["form"].errors == {
        "temperature": ["Enter a number."]
    }
