import re

import pytest
from playwright.sync_api import expect

from providers.actions import update_provider
from tests.support.browser import assert_accessible
from tests.support.provider import failure

KEY = "sk-very-secret-0123456789"


def test_a_viewer_sees_no_controls(viewer, provider):
    page = viewer.client.get(provider.get_absolute_url()).text
    assert "strong" in page
    assert "Test connection" not in page


@pytest.mark.parametrize("path", ["", "edit/", "test/", "remove-price/", "delete/"])
def test_only_an_admin_of_the_project_writes(approver, outsider, provider, path):
    address, price = provider.get_absolute_url() + path, {"model": "m", "input": 1, "output": 1}
    assert approver.client.post(address, price).status_code == 403
    assert outsider.client.post(address, price).status_code == 404


def test_no_page_holds_the_key(admin, provider):
    provider = update_provider(provider, api_key=KEY, actor=admin.actor)
    address = provider.get_absolute_url()
    for page in (
        admin.client.get(address),
        admin.client.get(address + "edit/"),
        admin.client.post(address + "edit/", {"api_key": KEY}),
        admin.client.get(f"/admin/providers/provider/{provider.pk}/change/"),
    ):
        assert page.status_code == 200
        assert KEY not in page.text
        assert provider.encrypted_key not in page.text


def test_adding_testing_and_pricing_a_provider(site, mock):
    page = site.open("providers/")
    page.get_by_role("link", name="Add provider").click()
    page.get_by_role("link", name="Ollama").click()
    expect(page.get_by_label("Base URL")).to_have_value("http://localhost:11434/v1")
    page.get_by_label("Base URL").fill("localhost")
    page.get_by_label("API key").fill(KEY)
    page.get_by_role("button", name="Save and test").click()
    expect(page.get_by_text("Enter a URL that starts with")).to_be_visible()
    assert_accessible(page)

    page.get_by_label("Base URL").fill(mock.url)
    page.get_by_role("button", name="Save and test").click()
    expect(page.get_by_text("lists 2 models")).to_be_visible()
    assert mock.headers[-1]["Authorization"] == f"Bearer {KEY}"

    mock.answer = lambda request: failure(401)
    page.get_by_label("Model to try").fill("strong")
    page.get_by_role("button", name="Test connection").click()
    expect(page.get_by_text("refused the API key")).to_be_visible()

    for label, value in {"Model": "weak", "Input": "0.125", "Output": "0.6"}.items():
        page.get_by_label(label, exact=True).fill(value)
    page.get_by_role("button", name="Save model").click()
    expect(page.get_by_role("row", name="weak")).to_contain_text("$0.125$0.125$0.60")
    assert_accessible(page)
    page.get_by_role("link", name="Edit weak").click()
    page.get_by_label("STT").check()
    page.get_by_label("A minute transcribed").fill("0.006")
    page.get_by_role("button", name="Save model").click()
    expect(page.get_by_role("row", name="weak")).to_contain_text(re.compile(r"STT\s+\$0.125.*\$0.006 a minute", re.S))
    page.get_by_role("button", name="Remove what was entered for weak").click()
    expect(page.get_by_role("row", name="weak")).to_contain_text("Unknown")


def test_a_failed_test_keeps_the_model_that_was_typed(admin, provider, mock):
    mock.answer = lambda _: failure(404, "No such model")
    page = admin.client.post(f"{provider.get_absolute_url()}test/", {"model": "stronk"}, follow=True)
    assert (page.context["connection_form"]["model"].value(), "has no model" in page.text) == ("stronk", True)
