"""What every page shares."""

from datetime import UTC

import pytest
from django.http import QueryDict
from hypothesis import given
from hypothesis import strategies as st

from evalsite.middleware import browser_time_zone
from evalsite.pages.paging import Window
from evalsite.pages.tags import duration, money, percent


def test_nobody_is_sent_to_sign_in_and_back(client, project):
    assert client.get("/p/support/prompts/?q=a").url == "/sign-in/?next=/p/support/prompts/%3Fq%3Da"


def test_an_outsider_cannot_tell_a_project_from_none(outsider, project):
    assert [outsider.client.get(f"/p/{slug}/prompts/").status_code for slug in ("support", "none")] == [404, 404]


def test_a_page_has_a_strict_policy(viewer):
    policy = viewer.client.get("/p/support/prompts/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


@pytest.mark.parametrize(
    "zone", ["", "Mars/Olympus", "../../x", "Europe", "%00", "x" * 5000], ids=lambda zone: zone[:12]
)
def test_an_unknown_time_zone_is_utc(zone):
    assert browser_time_zone({"evalsite_zone": zone}) == UTC


@given(st.integers(0, 200), st.integers(1, 60))
def test_the_pages_of_a_list_cover_it_once(total, size):
    items = list(range(total))
    windows = [Window.of(total, QueryDict(f"page={number + 1}"), size) for number in range(-(-total // size))]
    assert [item for window in windows for item in items[window.slice]] == items


@pytest.mark.parametrize(("asked", "number"), [("0", 1), ("-1", 1), ("x", 1), ("²", 1), ("9" * 5000, 3)], ids=range(5))
def test_a_page_out_of_range_is_the_nearest(asked, number):
    assert Window.of(120, QueryDict(f"page={asked}")).number == number


def test_an_unknown_figure_is_never_zero():
    assert {show(None) for show in (percent, money, duration)} == {"–"}


def test_rounding_never_turns_some_into_all_or_none():
    assert (percent(0.99999), percent(0.00001), money(1e-9)) == ("99.9%", "0.1%", "<$0.000001")
