from threading import Event
from uuid import uuid4

from playwright.sync_api import expect

from tests.support.browser import assert_accessible
from tests.support.provider import add_up
from tests.support.streams import ENDING, event, streamed

CSV = "q,answer\n" + "".join(f"What is {a} + 1?,{a + 1}\n" for a in range(1, 61))


def join(site, role, name):
    """Leave the browser signed in as a new member, and return the cookies by which to be them again."""
    link = site.api.post("/invitations", json={"email": f"{uuid4().hex}@example.com", "role": role}).json()["link"]
    page = site.page
    page.context.clear_cookies()
    page.goto(link)
    page.get_by_label("name").fill(name)
    for password in page.locator("[type=password]").all():
        password.fill("correct horse battery")
    page.get_by_role("button", name="Join project").click()
    page.wait_for_url(site.url)
    return page.context.cookies()


def test_from_the_playground_to_production_and_back(site, mock):
    heard = Event()

    def answer(request):
        """Told to be careful, the model stops slipping on every fifth row, and slips on the seventh."""
        said = request["messages"][-1]["content"]
        text = (
            "I would say 9."
            if "careful" in said and " 7 +" in said
            else add_up(request | {"model": "" if "careful" in said else "weak"})
        )
        if request.get("stream"):
            return streamed(event(content=text[:10]), heard.is_set, event(content=text[10:]), *ENDING)
        return text

    def served():
        return site.api.get("/prompts/sums?label=production").json()["messages"][0]["content"]

    mock.answer = answer
    site.api.post("/datasets/import", files={"file": ("sums.csv", CSV)}, data={"name": "sums", "expected": "answer"})
    site.api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url})
    site.api.post(
        "/prompts", json={"name": "sums", "model": "small", "messages": [{"role": "user", "content": "{{q}}"}]}
    )
    site.api.post("/prompts/sums/promote", json={"version": 1, "override_reason": "The first version"})
    approver = join(site, "approver", "The approver")
    join(site, "editor", "The editor")

    page = site.open("prompts/")
    page.get_by_role("link", name="sums").click()
    page.locator("summary", has_text="Evaluate").click()
    page.get_by_role("link", name="Open in playground").click()
    page.get_by_role("button", name="Add a panel").click()
    old, new = (page.get_by_role("region", name=f"Panel {number}") for number in (1, 2))
    new.get_by_role("textbox", name="Message").fill("Be careful. {{q}}")
    expect(new.get_by_role("button", name="Save as v2")).to_be_visible()
    page.get_by_label("Where the values come from").select_option(label="From sums")
    page.get_by_label("Row", exact=True).fill("5")
    expect(page.get_by_text("What is 5 + 1?")).to_be_visible()
    page.get_by_role("button", name="Ask all").click()
    expect(new.get_by_text("The answer", exact=True)).to_be_visible()  # while the model holds back the rest
    heard.set()
    expect(old).to_contain_text("The answer is 7.")
    expect(new).to_contain_text("The answer is 6.")
    expect(new).to_contain_text("40 tokens in, 8 out")

    page.get_by_text("Run on a dataset").click()
    page.get_by_role("button", name="Remove Exact match").click()
    page.get_by_role("button", name="Number", exact=True).click()
    expect(page.get_by_label("Tolerance")).to_be_visible()
    page.get_by_role("button", name="Run and save experiment").click()
    expect(page.get_by_role("link", name="Open experiment")).to_be_visible()
    expect(new).to_contain_text("The answer is 6.")
    assert_accessible(page)
    page.get_by_role("link", name="Open experiment").click()
    page.get_by_role("link", name="whole comparison").click()
    page.get_by_role("link", name="Promote sums v2").click()
    expect(page.get_by_role("heading", name="1 regressed, 12 improved")).to_be_visible()
    page.get_by_label("Note").fill("It fixes every fifth row.")
    assert_accessible(page)
    page.get_by_role("button", name="Request approval").click()
    expect(page.get_by_text("An approver has yet to decide.")).to_be_visible()
    assert served() == "{{q}}"

    page.context.add_cookies(approver)
    site.open().get_by_role("link", name="Promote sums v2").click()
    expect(page.locator("ins")).to_have_text("Be careful.")
    expect(page.locator("#regressed")).to_contain_text("I would say 9.")
    page.get_by_label("Comment or reason").fill("One slip for twelve fixes is fair.")
    assert_accessible(page)
    page.get_by_role("button", name="Approve and promote").click()
    expect(page.get_by_role("button", name="Roll back to v1")).to_be_visible()
    assert served() == "Be careful. {{q}}"

    page.get_by_role("link", name="Audit log").click()
    expect(page.get_by_text("One slip for twelve fixes is fair.")).to_be_attached()
    site.open("prompts/").get_by_role("link", name="sums").click()
    page.get_by_role("button", name="Roll back to v1").click()
    expect(page.get_by_text("Applications get sums v1 again.")).to_be_visible()
    assert served() == "{{q}}"
    entries = [(one["action"], one["actor"]) for one in site.api.get("/audit?limit=3").json()["results"]]
    assert entries == [
        ("prompt.rolled_back", "The approver"),
        ("prompt.promoted", "The approver"),
        ("promotion.requested", "The editor"),
    ]
