from django.core.files.storage import default_storage
from django.utils import timezone

from datasets.actions.erasure import erase_row
from experiments.models import Cell
from media import actions, store
from media.models import MediaFile
from media.thumbnails import thumbnail_of
from prompts.actions import publish
from tests.datasets.factories import make_dataset
from tests.experiments.factories import ingest
from tests.media.samples import audio, image, stored


def left(project, files):
    """The files whose records remain, which must be just those whose bytes do."""
    held = store.held_by(project.pk) & set(files)
    assert held == {file for file in files if default_storage.exists(store.path_of(project.pk, file.digest))}
    return held


def test_erasing_a_row_removes_the_files_that_nothing_else_uses(admin, project, outsider, pump):
    files = old, own, shared, answer, waiting = [stored(project, image(seed)) for seed in range(5)]
    theirs = stored(outsider.actor.project, image(1))
    thumbnail_of(MediaFile.objects.get(project=project, digest=own.digest))
    make_dataset(admin.actor, [{"id": "a", "one": str(old)}], key="id")
    dataset = make_dataset(admin.actor, [{"id": "a", "one": str(own), "two": [{"url": str(shared)}]}], key="id")
    make_dataset(admin.actor, [{"q": "?", "expected": str(shared)}], "other")
    ingest(admin, [str(answer)], dataset="qa")
    assert Cell.objects.get().output == str(answer)

    erase_row(dataset, dataset.rows.get().scenario, actor=admin.actor)
    assert left(project, files) == {shared, waiting}
    assert not default_storage.exists(store.thumbnail_path_of(project.pk, own.digest))
    assert store.read(outsider.actor.project.pk, theirs) == image(1)


def test_the_sweep_takes_only_files_that_are_old_and_unused(editor, project, outsider, monkeypatch):
    monkeypatch.setattr(actions, "SWEPT_AT_ONCE", 1)
    files = in_old_version, in_prompt, again, unused, _ = [stored(project, audio(seed)) for seed in range(5)]
    make_dataset(editor.actor, [{"clip": str(in_old_version)}])
    make_dataset(editor.actor, [{"clip": "words"}])
    make_dataset(outsider.actor, [{"clip": str(unused)}])
    publish("ask", [{"role": "user", "content": f"Like {in_prompt}"}], actor=editor.actor)
    assert not actions.sweep()

    MediaFile.objects.update(check_at=timezone.now())
    stored(project, audio(2))
    assert [actions.sweep() for _ in range(4)] == [True, True, True, False]
    assert left(project, files) == {in_old_version, in_prompt, again}
