from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from django.db.models import F
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from analysis import pairing
from analysis.actions.merging import merge_tallies
from analysis.clustering import Runs, design_effect
from analysis.models import Tally
from analysis.periods import PERIODS, edges
from evals.statistics import wilson
from monitoring.models import Result
from tests.evals.support import triage
from tests.experiments.factories import accepted
from tests.support.results import new_version, scored

ZONES = ["UTC", "Europe/Oslo", "Asia/Kathmandu", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati"]
NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)


def analysis(member, **query):
    return accepted(member.api.get("/api/v1/evals/tone/analysis", query))


def page(member, version, query=""):
    return member.client.get(f"{version.eval.get_absolute_url()}analysis/{query}").text


@given(st.integers(0, 366 * 24), st.sampled_from(ZONES), st.sampled_from(list(PERIODS.values())))
def test_buckets_cover_the_period_and_no_more(hours, zone, period):
    now = NOW + timedelta(hours=hours)
    cuts = edges(period, now, ZoneInfo(zone))
    assert cuts[0] <= now - timedelta(days=period.days) < cuts[1]
    assert cuts[-2] <= now < cuts[-1]
    assert all(start < end for start, end in pairwise(cuts))


def test_the_day_on_which_the_clocks_change_is_one_bucket_of_23_hours():
    cuts = edges(PERIODS["30d"], datetime(2026, 4, 2, tzinfo=UTC), ZoneInfo("Europe/Oslo"))
    assert sorted({(end - start) / timedelta(hours=1) for start, end in pairwise(cuts)}) == [23, 24]


def test_a_result_falls_on_the_reader_s_day_and_the_zone_is_named(editor, monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: NOW)
    version = new_version(editor)
    scored(version, "P", at=datetime(2026, 3, 1, 23, 30, tzinfo=UTC))
    assert "v1, Sun 1 Mar: 100.0%" in page(editor, version, "?period=30d")
    editor.client.cookies["evalsite_zone"] = "Africa/Johannesburg"
    assert "v1, Mon 2 Mar: 100.0%" in page(editor, version, "?period=30d")
    assert "Mon 2 Mar, 01:00 to 02:00 SAST" in page(editor, version, "?period=24h")
    assert "Africa/Johannesburg" in page(editor, version)
    buckets = analysis(editor, zone="Africa/Johannesburg", period="30d")["versions"][0]["buckets"]
    assert [one["start"] for one in buckets if one["results"]] == ["2026-03-01T22:00:00Z"]


def test_errors_are_no_fails_and_unknown_cost_is_not_zero(editor):
    scored(new_version(editor), "PPPFES", cost=None)
    [version] = analysis(editor)["versions"]
    assert [version[name] for name in ("results", "pass_rate", "mean_score", "cost")] == [6, 0.75, 0.75, None]
    assert (version["low"], version["high"]) == pytest.approx(tuple(binomtest(3, 4).proportion_ci(method="wilson")))


@pytest.mark.parametrize(("letters", "passed"), [("PPPFFPPPFP", 7), ("P" * 10, 10)])
def test_ten_runs_whose_spans_agree_have_the_interval_of_ten_results(editor, letters, passed):
    version = new_version(editor)
    for run, letter in enumerate(letters):
        scored(version, letter * 30 + "E", run_id=run, at=timezone.now().replace(microsecond=0, second=0, minute=0))
    [found] = analysis(editor)["versions"]
    wanted = pytest.approx(tuple(binomtest(passed, 10).proportion_ci(method="wilson")))
    assert [(one["low"], one["high"]) for one in (found, *found["buckets"]) if one["results"]] == [wanted, wanted]


@pytest.mark.parametrize("runs", [5, 30, 400])
@pytest.mark.parametrize("rate", [0.5, 0.95])
@pytest.mark.parametrize("likeness", [0.001, 0.3, 0.9])
def test_a_rate_s_interval_covers_it_however_alike_the_spans_of_a_run_are(runs, rate, likeness):
    random, covered, tries = np.random.default_rng(1), 0, 400
    for _ in range(tries):
        spans = random.integers(1, 20, runs)
        passed = random.binomial(spans, random.beta(*np.array([rate, 1 - rate]) * (1 / likeness - 1), runs))
        effect = design_effect(list(map(Runs, spans.tolist(), passed.tolist())))
        low, high = wilson(passed.sum() / spans.sum(), spans.sum() / effect)
        covered += low <= rate <= high
    assert covered / tries >= 0.91  # counting each span in full gives as little as 0.4


def test_many_spans_that_do_not_move_together_count_nearly_in_full():
    assert design_effect([Runs(2, 0, 250), Runs(2, 1, 500), Runs(2, 2, 250)]) == pytest.approx(1, abs=0.01)


def test_the_charts_follow_results_that_change_or_go_before_and_after_merging(editor):
    version = new_version(editor)
    waiting, gone, *_ = scored(version, "WPPF", cost=0.1)
    merge_tallies()
    Result.objects.filter(pk=waiting.pk).update(verdict="failed", score=0, cost=0.3)
    gone.delete()
    [before] = analysis(editor)["versions"]
    assert (before["verdicts"], before["cost"], before["mean_score"]) == ({"passed": 1, "failed": 2}, 0.5, 1 / 3)
    merge_tallies()
    assert (analysis(editor)["versions"], Tally.objects.count()) == ([before], 2)
    Result.objects.all().delete()
    assert analysis(editor)["versions"] == []
    merge_tallies()
    assert not Tally.objects.exists()


def test_a_cost_that_lacks_some_results_is_a_lower_bound(editor):
    scored(version := new_version(editor), "P", cost=0.5)
    assert "≥" not in page(editor, version)
    scored(version, "F", cost=None)
    assert "≥ $0.50" in page(editor, version)


def test_routes_are_named_by_their_steps(editor, provider):
    version = new_version(editor, graph=triage())
    scored(version, "SSS", route=[0, 6])
    scored(version, "F", route=[0, 1, 5])
    routes = [tuple(one.values()) for one in analysis(editor)["versions"][0]["routes"]]
    assert routes == [("topic → skipped", 3), ("topic → short → fail", 1)]
    assert "topic → short → fail" in page(editor, version)


@pytest.mark.parametrize("larger", [0, 1])
def test_versions_are_compared_on_the_targets_that_both_decided(editor, larger):
    versions = new_version(editor), new_version(editor)
    scored(versions[0], "FFFFFFFPPPE", first=1)
    scored(versions[1], "PPPPPPPFPPP", first=1)
    scored(versions[larger], "F" * 30)
    found = analysis(editor)["comparison"]
    counts = [found[name] for name in ("targets", "fail_to_pass", "pass_to_fail", "not_comparable", "certain")]
    assert counts == [10, 7, 1, 1, False]
    rate = found["pass_rate"]
    assert [rate["baseline"], rate["candidate"], rate["p"]] == pytest.approx([0.3, 0.9, binomtest(1, 8).pvalue])


@pytest.mark.parametrize(("runs", "certain"), [(2, False), (20, True)])
def test_the_spans_of_one_run_are_one_piece_of_evidence(editor, runs, certain):
    scored(new_version(editor), "F" * 20, first=1)
    scored(new_version(editor), "P" * 20, first=1)
    Result.objects.update(run_id=F("target_id") % runs)
    found = analysis(editor)["comparison"]
    rate = found["pass_rate"]
    assert (found["certain"], rate["low"] > 0, rate["delta"]) == (certain, certain, 1)
    assert rate["p"] == pytest.approx(binomtest(0, runs).pvalue)


def test_of_too_many_pairs_the_newest_are_taken_and_that_is_said(editor, monkeypatch):
    monkeypatch.setattr(pairing, "MOST", 3)
    for version, newest in ((new_version(editor), "FFF"), (new_version(editor), "PPP")):
        scored(version, newest, first=1)
        scored(version, "PP", first=10, ago=timedelta(hours=1))
    assert "3 from fail to pass, of the newest 3 " in page(editor, version)


def test_versions_on_different_traffic_are_not_compared(editor):
    scored(new_version(editor), "FFFF")
    scored(second := new_version(editor), "PPPP")
    assert analysis(editor)["comparison"] is None
    assert "They scored different traffic" in page(editor, second)


def test_the_page_makes_a_fixed_number_of_queries(editor, django_assert_num_queries):
    for letters in ("PF", "FP", "PP", "FF"):
        scored(version := new_version(editor), letters * 20, first=1, cost=0.01)
    page(editor, version)
    with django_assert_num_queries(14):
        assert "v4 against v3" in page(editor, version)
