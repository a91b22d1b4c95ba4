from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.examples import Reader, examples


def test_every_link_within_the_reference_leads_somewhere(client):
    html = client.get("/api/docs").content.decode()
    targets = {part.partition('"')[0] for part in html.split('href="#')[1:]}
    assert "shape-Comparison" in targets
    assert [target for target in targets if f'id="{target}"' not in html] == []


def test_the_reference_is_reached_from_the_keys_page_and_leads_from_an_endpoint_to_a_shape(site):
    page = site.open("keys/")
    page.get_by_role("link", name="API reference").click()
    page.get_by_text("Run an experiment", exact=True).click()
    operation = page.locator("#run_experiment")
    expect(operation).to_contain_text("Role: editor.")
    operation.get_by_role("link", name="Comparison").click()
    expect(page.locator("#shape-Comparison").get_by_text("pass_rate", exact=True)).to_be_visible()
    assert_accessible(page)


def test_the_examples_in_the_docs_run(server, tmp_path):
    with server.api("API docs") as api:
        key = api.headers["Authorization"].removeprefix("Bearer ")
    Reader(tmp_path, EVALSITE_URL=server.url, EVALSITE_API_KEY=key).follow(examples("docs/api.md"))
