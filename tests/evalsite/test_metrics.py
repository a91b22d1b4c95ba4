import pytest
from prometheus_client.parser import text_string_to_metric_families

from evalsite.metrics import OF_A_PROJECT, OF_THE_INSTANCE
from tests.experiments.factories import WEAK, make_sums, run, start
from tests.support.examples import ROOT


def figures(reply):
    assert reply.status_code == 200
    samples = [one for family in text_string_to_metric_families(reply.content.decode()) for one in family.samples]
    return {(one.name.removeprefix("evalsite_"), *sorted(one.labels.values())): one.value for one in samples}


def test_an_admin_sees_their_project_and_the_token_sees_all(admin, outsider, provider, pump, client, settings):
    settings.METRICS_TOKEN = "of-the-instance"
    make_sums(admin)
    run(admin, columns=[WEAK], repetitions=2)
    slug = admin.actor.project.slug
    ours = figures(admin.api.get("/metrics"))
    assert [ours["cells", *sorted([slug, status])] for status in ("passed", "failed", "errored")] == [16, 4, 0]
    assert all(slug in key for key in ours if key[0] != "build_info")
    assert [key[0] for key in figures(outsider.api.get("/metrics"))] == ["build_info"]
    everything = figures(client.get("/metrics", headers={"Authorization": "Bearer of-the-instance"}))
    assert everything.items() > ours.items()
    assert everything["workers",] == everything["pumps",] == 1


def test_waiting_work_is_counted_in_a_fixed_number_of_queries(admin, provider, django_assert_max_num_queries):
    make_sums(admin)
    start(admin)
    with django_assert_max_num_queries(len(OF_A_PROJECT) + 2):
        ours = figures(admin.api.get("/metrics"))
    assert [value for key, value in ours.items() if key[0] == "units_waiting"] == [10]


@pytest.mark.parametrize("header", ["", "Bearer ", "Bearer wrong", "Bearer é"])
def test_an_unset_token_opens_nothing(db, client, header):
    assert client.get("/metrics", headers={"Authorization": header}).status_code == 401


def test_every_gauge_is_in_the_docs():
    page = (ROOT / "docs/deploying.md").read_text()
    assert [gauge.name for gauge in OF_A_PROJECT + OF_THE_INSTANCE if f"`{gauge.name}`" not in page] == []
