"""What pages show before or beside a write, the API shows too."""

from promotions.models import Review
from prompts.actions import publish, save_draft
from tests.access.samples import MESSAGES
from tests.experiments.factories import accepted, cells_of, ingest, make_sums


def test_a_promotion_can_be_previewed_without_requesting_it(editor, approver):
    publish("qa", MESSAGES, actor=editor.actor)
    seen = [accepted(one.api.post("/api/v1/prompts/qa/promote/preview", {"version": 1})) for one in (editor, approver)]
    assert [one["needs_review"] for one in seen] == [True, False]
    assert [finding["state"] for finding in seen[0]["findings"]] == ["failed"]
    assert not Review.objects.exists()


def test_the_cells_of_one_row_can_be_listed(editor, pump):
    make_sums(editor, 3)
    experiment = ingest(editor, ["a", "b", "c"])
    assert [[cell["output"] for cell in cells_of(editor, experiment, position=at)] for at in (0, 2)] == [["a"], ["c"]]


def test_one_draft_can_be_read(editor, viewer):
    draft = save_draft("qa", MESSAGES, note="Soon", actor=editor.actor)
    assert accepted(viewer.api.get(f"/api/v1/prompts/qa/drafts/{draft.pk}"))["note"] == "Soon"
