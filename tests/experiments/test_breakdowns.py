"""A run whose own code breaks."""

import pytest

from alerts.models import Message
from tests.experiments.factories import NUMBER, accepted, finished, make_sums

SAID = "Evalsite met an unexpected ZeroDivisionError. The server's log has the details."


@pytest.mark.parametrize("part", ["cells.write", "ending.record_verdict"])
def test_its_failure_is_told_once(start_pump, editor, monkeypatch, part):
    make_sums(editor, 2)
    experiment = start_broken(editor, monkeypatch, part)
    start_pump(), start_pump()
    assert finished(editor, experiment)["status"] == "failed"
    assert list(Message.objects.values_list("title", "text")) == [("Experiment failed: doomed", SAID)]


def test_it_ends_even_if_that_cannot_be_told(start_pump, editor, monkeypatch):
    make_sums(editor, 2)
    experiment = start_broken(editor, monkeypatch, "news._news")
    start_pump()
    assert finished(editor, experiment)["status"] == "failed"


def start_broken(editor, monkeypatch, part):
    body = {"dataset": "qa", "name": "doomed", "outputs": [{"item_position": 0, "output": "2"}], "scorers": [NUMBER]}
    experiment = accepted(editor.api.post("/api/v1/experiments/ingest", body))
    monkeypatch.setattr(f"experiments.running.{part}", lambda *_: 1 / 0)
    return experiment
