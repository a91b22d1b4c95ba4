from playwright.sync_api import expect

from tests.support.browser import assert_accessible


def test_an_unknown_page_says_so(site):
    page = site.open("no-such-page/")
    expect(page.get_by_role("heading", name="Nothing here")).to_be_visible()
    assert_accessible(page)
