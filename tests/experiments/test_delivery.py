"""Requests that are sent twice, or in parts."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from experiments.actions.ingest import ingest
from experiments.actions.once import once
from experiments.actions.parts import clear_abandoned
from experiments.models import Cell, Experiment, OutputPart
from tests.experiments.factories import NUMBER, STRONG, accepted, cells_of, counts, finished, make_sums

INGEST, UPLOAD = "/api/v1/experiments/ingest", uuid4()
ONE = {"dataset": "qa", "outputs": [{"item_position": 0, "output": "2"}]}


def keyed(member, body, key="k", path=INGEST):
    return member.api.post(path, body, headers={"Idempotency-Key": key})


def put(member, start, positions, upload=UPLOAD, **more):
    outputs = [{"item_position": at, "output": str(at + 2)} | more for at in positions]
    return accepted(member.api.put(f"/api/v1/experiments/uploads/{upload}/{start}", {"outputs": outputs}))


def whole(count):
    return {"dataset": "qa", "upload": {"id": str(UPLOAD), "count": count}}


@pytest.mark.parametrize(
    ("path", "body"),
    [(INGEST, ONE), ("/api/v1/experiments", {"dataset": "qa", "columns": [STRONG], "scorers": [NUMBER]})],
)
def test_a_request_sent_again_gives_the_same_experiment(editor, provider, path, body):
    make_sums(editor)
    first, again, other = (accepted(keyed(editor, body, key, path))["id"] for key in ("k", "k", "other"))
    assert first == again != other
    assert Experiment.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_of_several_at_once_one_makes_the_experiment(editor):
    make_sums(editor)

    def send(_):
        try:
            return once(ingest, ONE, "k", actor=editor.actor).pk
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(send, range(4))) == {Experiment.objects.get().pk}


def test_a_key_is_for_one_request_in_one_project(editor, outsider):
    make_sums(editor)
    make_sums(outsider)
    made = accepted(keyed(editor, ONE))
    assert keyed(editor, ONE | {"name": "b"}).json() == {
        "Idempotency-Key": ["This key was used for a different request."]
    }
    assert accepted(keyed(outsider, ONE))["id"] != made["id"]
    assert keyed(editor, ONE, "k" * 201).status_code == 400


def test_a_refusal_leaves_the_key_unused(editor):
    assert keyed(editor, ONE).status_code == 404
    make_sums(editor)
    accepted(keyed(editor, ONE))


def test_a_retry_does_not_bring_back_a_deleted_experiment(editor, pump):
    make_sums(editor)
    made = finished(editor, accepted(keyed(editor, ONE)))
    assert editor.api.delete(f"/api/v1/experiments/{made['id']}").status_code == 204
    assert "deleted" in keyed(editor, ONE).json()["Idempotency-Key"][0]


def test_parts_in_any_order_and_sent_twice_make_one_experiment(editor, pump):
    make_sums(editor, 5)
    put(editor, 3, [3, 4], scores={"late": 1})
    put(editor, 0, [0, 1, 2], output="stale")
    put(editor, 0, [0, 1, 2])
    assert not Experiment.objects.exists()
    experiment = finished(editor, accepted(keyed(editor, whole(5))))
    assert [cell["output"] for cell in cells_of(editor, experiment)] == ["2", "3", "4", "5", "6"]
    assert counts(experiment, "passed", "unscored") == [(2, 3)]
    assert not OutputPart.objects.exists()
    assert accepted(keyed(editor, whole(5)))["id"] == experiment["id"]


@pytest.mark.parametrize(
    ("parts", "count", "cause"),
    [
        ({}, 2, "Outputs 0 to 1 have not been uploaded."),
        ({0: [0], 3: [3]}, 4, "Outputs 1 to 2 have not been uploaded."),
        ({0: [0, 1]}, 3, "Outputs 2 to 2 have not been uploaded."),
        ({0: [0, 1], 1: [2]}, 3, "Two parts hold outputs[1]."),
        ({0: [0, 1]}, 1, "It holds 2 outputs, not 1."),
    ],
)
def test_parts_must_add_up_to_the_whole(editor, parts, count, cause):
    make_sums(editor)
    for start, positions in parts.items():
        put(editor, start, positions)
    assert keyed(editor, whole(count)).json() == {"upload": [cause]}


def test_a_bad_output_is_named_by_its_index_in_the_whole_list_and_can_be_mended(editor):
    make_sums(editor)
    put(editor, 0, [0, 1])
    put(editor, 2, [2, 1])
    assert "already in outputs[1]" in keyed(editor, whole(4)).json()["outputs[3].item_position"][0]
    assert not Experiment.objects.exists()
    assert not Cell.objects.exists()
    put(editor, 2, [2, 3])
    accepted(keyed(editor, whole(4)))


def test_an_upload_belongs_to_its_project_and_needs_an_editor(editor, viewer, outsider):
    make_sums(outsider)
    put(editor, 0, [0])
    assert "upload" in keyed(outsider, whole(1)).json()
    outsider.api.delete(f"/api/v1/experiments/uploads/{UPLOAD}")
    assert viewer.api.put(f"/api/v1/experiments/uploads/{UPLOAD}/1", ONE).status_code == 403
    assert OutputPart.objects.count() == 1


def test_an_upload_is_cleared_a_day_after_its_last_part(editor):
    put(editor, 0, [0])
    put(editor, 0, [0], upload=uuid4())
    OutputPart.objects.update(received_at=timezone.now() - timedelta(hours=25))
    put(editor, 1, [1])
    assert [clear_abandoned(), clear_abandoned()] == [True, False]
    assert [part.upload for part in OutputPart.objects.all()] == [UPLOAD, UPLOAD]


def test_a_judge_can_be_named_by_its_credential(editor, provider):
    make_sums(editor)
    judge = {"credential_id": str(provider.pk), "provider": "openai", "model": "strong"}
    assert [one["judge"] for one in accepted(keyed(editor, ONE | {"judge": judge}))["scorers"]] == ["strong"]
