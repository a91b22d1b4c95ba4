"""Each acts on a run as it was read before somebody else changed or deleted it."""

import pytest
from django.core.exceptions import ValidationError

from experiments.actions import control
from experiments.actions.edit import edit
from experiments.actions.rerun import rerun
from experiments.comparison.stored import compare
from experiments.models import Comparison, Experiment
from experiments.running.ending import conclude
from tests.experiments.comparison.runs import dataset_of, run_of, side


@pytest.fixture
def runs(project):
    snapshot = dataset_of(project, 1)
    return run_of(snapshot, [0]), run_of(snapshot, [1])


@pytest.mark.parametrize(("action", "asked"), [(control.pin, True), (control.archive, True), (rerun, {}), (edit, {})])
def test_a_run_that_has_just_been_deleted_is_not_found(editor, runs, action, asked):
    control.delete(runs[0].experiment, actor=editor.actor)
    with pytest.raises(ValidationError, match="Run 1 has been deleted"):
        action(runs[0].experiment, asked, actor=editor.actor)


def test_unarchiving_takes_back_no_pin_that_has_moved_on(editor, runs):
    control.pin(runs[0].experiment, True, actor=editor.actor)
    seen = Experiment.objects.get(pinned=True)
    control.pin(runs[1].experiment, True, actor=editor.actor)
    control.archive(seen, False, actor=editor.actor)
    assert Experiment.objects.get(pinned=True) == runs[1].experiment


def test_a_run_that_has_just_been_archived_is_not_pinned(editor, runs):
    control.archive(Experiment.objects.get(number=1), True, actor=editor.actor)
    with pytest.raises(ValidationError, match="not archived"):
        control.pin(runs[0].experiment, True, actor=editor.actor)


def test_a_run_concludes_though_its_baseline_has_just_gone(editor, runs):
    run = run_of(runs[0].experiment.snapshot, [1], [0], baseline=runs[0].experiment)
    control.delete(runs[0].experiment, actor=editor.actor)
    conclude(run)
    assert [one.against for one in Comparison.objects.all()] == ["first_column"]


def test_a_comparison_with_a_run_that_has_just_gone_is_not_stored(editor, runs):
    sides = [side(run) for run in runs]
    assert all(one.revision.job and one.revision.scorers for one in sides)
    control.delete(runs[0].experiment, actor=editor.actor)
    compare(*sides)
    assert not Comparison.objects.exists()
