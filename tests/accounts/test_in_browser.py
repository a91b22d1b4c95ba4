from uuid import uuid4

import httpx
from playwright.sync_api import expect

from tests.accounts.conftest import PASSWORD
from tests.support.browser import assert_accessible


def test_invite_join_make_a_key_and_read_the_log(site, server):
    page, email = site.open("people/"), f"{uuid4().hex}@example.com"
    page.on("dialog", lambda question: question.accept())
    page.get_by_label("Email").fill(email)
    page.get_by_role("button", name="Invite").click()
    link = page.get_by_label("Invitation link").input_value()
    assert_accessible(page)

    page.goto(link)
    page.get_by_role("button", name="Sign out and go on").click()
    page.get_by_label("Your name").fill("Newcomer")
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.get_by_role("button", name="Join project").click()
    page.get_by_role("button", name="Sign out").click()
    assert_accessible(page)
    page.get_by_label("Email").fill(email.upper())
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()

    page.get_by_role("link", name="API keys").click()
    page.get_by_label("Name").fill("Nightly")
    page.get_by_role("button", name="Create key").click()
    headers = {"Authorization": f"Bearer {page.get_by_label('New key').input_value()}"}
    assert_accessible(page)
    assert httpx.get(f"{server.url}/api/v1/project", headers=headers, trust_env=False).json()["role"] == "editor"
    page.get_by_role("button", name="Revoke Nightly").click()
    expect(page.get_by_text("no longer works")).to_be_visible()

    page.get_by_role("link", name="Audit log").click()
    page.get_by_label("Action").select_option("key.revoked")
    expect(page.locator("tbody tr")).to_contain_text(["Newcomer revoked the API key Nightly"])
    expect(page.locator("tbody tr")).to_have_count(1)
    assert_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    assert len(download.value.path().read_text().splitlines()) == 2


def test_a_removed_members_open_page_loses_its_connection(site):
    page = site.page
    page.context.clear_cookies()
    page.goto(
        site.api.post("/invitations", json={"email": f"{uuid4().hex}@example.com", "role": "viewer"}).json()["link"]
    )
    page.get_by_label("Your name").fill("Leaver")
    page.get_by_label("Choose a password").fill(PASSWORD)
    page.get_by_role("button", name="Join project").click()
    page.wait_for_url(site.url)
    with page.expect_websocket() as opening:
        site.open("experiments/")
    socket = opening.value
    page.wait_for_timeout(300)
    assert not socket.is_closed()
    [member] = site.api.get("/members").json()["results"]
    with socket.expect_event("close"):
        site.api.delete(f"/members/{member['id']}")
