from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from alerts.actions.checking import check_next
from alerts.models import Delivery, Message, Rule
from monitoring.models import Result
from tests.alerts.steps import RULE, add_channel, add_rule, checked
from tests.support.results import new_version, scored

FIRED, RECOVERED = "alert.fired", "alert.recovered"


def test_one_message_on_firing_and_one_on_recovery(editor, version):
    add_rule(editor)
    scored(version, "PPFFFE")
    assert checked() == checked() == [FIRED]
    assert "is 40.0% in the last hour (5 results, 1 more with no verdict)" in Message.objects.get().text
    scored(version, "P" * 20)
    assert checked() == [FIRED]
    assert checked(minutes_later=5) == checked(minutes_later=5) == [FIRED, RECOVERED]


def test_a_figure_that_hovers_at_the_threshold_is_told_once(editor, version):
    add_rule(editor)
    for letters in ("PPPFF", "PPPPP", "F", "PPPP", "F"):
        scored(version, letters)
        assert checked(minutes_later=3) == [FIRED]


def test_silence_is_no_recovery(editor, version):
    scored(version, "FFFFF")
    assert add_rule(editor)["status"] == "firing"
    Result.objects.all().delete()
    assert checked() == checked(minutes_later=60) == [FIRED]


@pytest.mark.parametrize(
    ("settings", "letters", "fields", "status"),
    [
        ({}, "FFFF", {}, "waiting"),
        ({}, "FFFFEESW", {}, "waiting"),
        ({}, "PPPPF", {}, "ok"),
        ({}, "PPPPPEEEEE", {}, "ok"),
        ({}, "FFFFF", {"ago": timedelta(minutes=61)}, "waiting"),
        ({}, "FFFFF", {"at": timezone.now() - timedelta(hours=2)}, "firing"),
        ({}, "FFFFF", {"rescored": True}, "waiting"),
        ({"metric": "score", "threshold": 0.7}, "P" * 10, {"score": 0.7}, "ok"),
        ({"metric": "score", "threshold": 0.7}, "P" * 10, {"score": 0.69}, "firing"),
        ({"metric": "error_rate", "threshold": 0.2}, "PPPFE", {}, "ok"),
        ({"metric": "error_rate", "threshold": 0.2}, "PPPED", {}, "firing"),
        ({"metric": "spend", "threshold": 1}, "PPPPP", {"cost": 0.2}, "ok"),
        ({"metric": "spend", "threshold": 1}, "PPPPP", {"cost": 0.21, "rescored": True}, "firing"),
    ],
)
def test_what_fires(editor, version, settings, letters, fields, status):
    scored(version, letters, **fields)
    assert add_rule(editor, **settings)["status"] == status


def test_a_score_of_which_less_is_better_fires_above(editor):
    scored(new_version(editor, check={"check": "word_error_rate"}), "FFFFF", score=0.9)
    rule = add_rule(editor, metric="score", threshold=0.3)
    assert (rule["way"], rule["status"]) == ("above", "firing")


@pytest.mark.parametrize(("metric", "status"), [("spend", "firing"), ("pass_rate", "waiting")])
def test_by_default_a_few_dear_results_are_enough_for_spend_alone(editor, version, metric, status):
    scored(version, "FF", cost=50)
    rule = {"name": "Few", "eval": "tone", "metric": metric, "threshold": 1}
    assert editor.api.post("/api/v1/alerts/rules", rule).json()["status"] == status


def test_spend_recovers_when_traffic_stops(editor, version):
    scored(version, "PPPPP", cost=1)
    add_rule(editor, metric="spend", threshold=1)
    Result.objects.all().delete()
    checked()
    assert checked(minutes_later=5) == [FIRED, RECOVERED]


@pytest.mark.parametrize(
    ("change", "events"),
    [
        ({"enabled": False}, [FIRED, RECOVERED]),
        ({"metric": "error_rate"}, [FIRED, RECOVERED]),
        ({"name": "Other", "threshold": 0.9, "metric": "pass_rate", "eval": "tone"}, [FIRED]),
        ({"enabled": False, "threshold": 80}, [FIRED]),  # refused
    ],
)
def test_an_edit_ends_a_firing_only_if_nothing_would_measure_it(editor, version, change, events):
    scored(version, "FFFFF")
    add_rule(editor)
    editor.api.patch("/api/v1/alerts/rules/Tone drops", change)
    assert checked(minutes_later=60) == events


def test_the_end_is_told_to_those_who_heard_of_the_firing(editor, version, hook):
    scored(version, "FFFFF")
    add_rule(editor, channels=["hook"])
    editor.api.patch("/api/v1/alerts/rules/Tone drops", {"channels": []}, format="json")
    editor.api.delete("/api/v1/alerts/rules/Tone drops")
    titles = Delivery.objects.order_by("pk").values_list("message__title", flat=True)
    assert list(titles) == ["Firing: Tone drops", "No longer watched: Tone drops"]


def test_workers_that_check_at_once_send_one_message(transactional_db, editor, version):
    add_rule(editor)
    scored(version, "FFFFF")

    def work(_):
        for _ in range(5):
            Rule.objects.update(due_at=timezone.now())
            check_next()
        connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert checked() == [FIRED]


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"threshold": 80}, "threshold"),
        ({"threshold": "nan"}, "threshold"),
        ({"window_minutes": 0}, "window_minutes"),
        ({"min_sample": 2**40}, "min_sample"),
        ({"metric": "mood"}, "metric"),
        ({"eval": "other"}, "eval"),
        ({"channels": ["theirs"]}, "channels"),
        ({"name": "Taken"}, "name"),
    ],
)
def test_a_bad_rule_is_refused_by_field(editor, outsider, version, receiver, wrong, field):
    add_rule(editor, name="Taken")
    add_channel(outsider, receiver.url, name="theirs")
    response = editor.api.post("/api/v1/alerts/rules", RULE | wrong)
    assert response.status_code in (400, 404)
    assert field in response.json()


def test_the_form_takes_rates_in_percent(editor, version):
    address = "/p/support/alerts/rules/"
    editor.client.post(f"{address}new/", RULE | {"eval": version.eval_id, "threshold": "57", "window_minutes": 60})
    rule = Rule.objects.get()
    assert rule.threshold == 0.57
    assert 'value="57"' in editor.client.get(f"{address}{rule.pk}/").text


def test_the_page_and_home_show_what_fires_in_a_fixed_number_of_queries(
    editor, viewer, version, hook, django_assert_num_queries
):
    scored(version, "FFFFF")
    for number in range(4):
        add_rule(editor, name=f"Rule {number}", channels=["hook"])
    assert "Firing: Rule 3" in viewer.client.get("/p/support/").text
    with django_assert_num_queries(11):
        assert "4 rules are firing" in viewer.client.get("/p/support/alerts/").text
