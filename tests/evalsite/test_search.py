import html
import re

import pytest
from playwright.sync_api import expect

from tests.datasets.factories import make_dataset
from tests.experiments.factories import accepted, make_sums, start, sums
from tests.support.browser import assert_accessible
from tests.traces.sending import send, span
from traces.models import Conversation


def hits(member, text):
    page = member.client.get("/p/support/search/", {"q": text}).text
    found = re.findall(r'href="(.*?)">.*?<span dir="auto">(.*?)</span>', page, re.DOTALL)
    return {html.unescape(name): address for address, name in found}


def test_words_match_in_any_order_and_what_starts_with_them_comes_first(editor):
    for name in ("Refund policy", "Old policy on refunds", "Shipping"):
        make_dataset(editor.actor, sums(1), name=name)
    assert list(hits(editor, "REFUND pol"))[:-1] == ["Refund policy", "Old policy on refunds"]


def test_an_experiment_is_found_by_the_short_id_that_pages_show(editor, provider):
    make_sums(editor)
    experiment = start(editor, name="First")
    assert hits(editor, experiment["id"][:8])["First"] == f"/p/support/experiments/{experiment['id']}/"


def test_a_conversation_is_found_by_its_id(editor):
    send(editor, span(1, 0, {"session.id": "chat-7"}))
    assert hits(editor, "chat-7")["chat-7"] == f"/p/support/traces/conversations/{Conversation.objects.get().pk}/"


def test_another_project_and_what_a_role_cannot_open_are_not_offered(viewer, editor, outsider):
    make_dataset(outsider.actor, sums(1), name="New secrets")
    assert list(hits(viewer, "new")) == ["Search traces for “new”"]
    assert list(hits(viewer, "Elsewhere")) == ["Search traces for “Elsewhere”"]
    assert "New experiment" in hits(editor, "new")


@pytest.mark.parametrize("text", ["%", "_", "\\", "<script>", "z " * 500])
def test_signs_are_only_text(editor, text):
    make_dataset(editor.actor, sums(1), name="Sums")
    assert list(hits(editor, text)) == [f"Search traces for “{text[:200].strip()}”"]


def test_ctrl_k_jumps_by_keyboard(site):
    for name in ("triage", "triage in Arabic"):
        accepted(site.api.post("/prompts", json={"name": name, "messages": [{"role": "user", "content": "Hi"}]}))
    page = site.open()
    page.keyboard.press("Control+k")
    page.keyboard.type("triage")
    expect(page.get_by_role("option")).to_have_count(3)
    assert_accessible(page)
    page.keyboard.press("ArrowUp")
    expect(page.get_by_role("option", selected=True)).to_have_text("Search traces for “triage”")

    page.keyboard.type(" arab\n")  # before the list has caught up
    expect(page.get_by_role("heading", name="triage in Arabic")).to_be_visible()
