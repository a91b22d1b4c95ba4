from prompts.actions import restore
from tests.experiments.factories import NUMBER, ingest, make_sums


def test_a_version_lists_the_experiments_that_ran_its_hash(editor, versions, pump):
    make_sums(editor, 3)
    ingest(editor, ["2", "0"], scorers=[NUMBER], prompt="qa", version=1, name="Brief answers")
    restored = restore(versions[0], actor=editor.actor)
    pages = [editor.client.get(version.get_absolute_url()).text for version in (*versions, restored)]
    assert ["Brief answers" in page for page in pages] == [True, False, True]
    assert "1 of 2, 1 not scored" in pages[0]
    [listed] = editor.api.get("/api/v1/prompts/qa/versions/3/experiments").json()["results"]
    assert (listed["name"], listed["status"]) == ("Brief answers", "completed")
