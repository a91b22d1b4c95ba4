import os
import time
from datetime import timedelta
from uuid import uuid4

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import Project
from datasets.actions.erasure import erase_row
from experiments.actions.parts import put_part
from experiments.models import Cell, Comment
from media import actions, store, uses
from media.models import MediaFile
from media.thumbnails import thumbnail_of
from prompts.actions import publish
from tests.agents.support import published, step
from tests.datasets.factories import make_dataset
from tests.experiments.factories import ingest
from tests.media.samples import audio, image, stored
from tests.traces.sending import said, send, span
from traces.models import Span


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


def test_a_file_stays_whatever_names_it(editor, project, provider, pump):
    files = in_agent, in_comment, in_part, in_call, _ = [stored(project, image(seed)) for seed in range(5)]
    published(editor.actor, step("look", f"Like {in_agent}"))
    make_dataset(editor.actor, [{"q": "?", "expected": "!"}])
    ingest(editor, ["!"], dataset="qa")
    Cell.objects.update(tool_calls=[{"function": {"name": "show", "arguments": f'{{"image": "{in_call}"}}'}}])
    Comment.objects.create(cell=Cell.objects.get(), text=f"See {in_comment}")
    put_part(uuid4(), 0, {"outputs": [{"item_position": 0, "output": str(in_part)}]}, actor=editor.actor)
    MediaFile.objects.update(check_at=timezone.now())
    actions.sweep()
    assert left(project, files) == {in_agent, in_comment, in_part, in_call}


def test_graphs_are_among_the_places_that_are_read():
    read = {model._meta.label: path for model, path in uses.places()}
    assert (read["evals.EvalVersion"], read["experiments.Scorer"]) == ("eval__project", "experiment__project")
    assert all(apps.get_model(label) for label in uses.QUOTING)


def test_only_spans_that_name_a_file_are_read_and_they_keep_it(editor, project):
    files = late, in_attribute, in_error, spare = [stored(project, image(seed)) for seed in range(4)]
    send(
        editor,
        span(1, 0, said("Hello", "word " * 5000 + str(late))),
        span(2, 0, {"photos": [str(in_attribute)]}),
        span(3, error=f"Cannot read {in_error}"),
        span(4, 0, said("Any media?", "None")),
    )
    assert Span.objects.filter(Span.MAY_NAME_MEDIA).count() == 3
    assert uses.unused(project.pk, [file.digest for file in files]) == {spare.digest}


def test_the_search_ends_once_every_file_is_found(editor, project):
    file = stored(project, image(0))
    make_dataset(editor.actor, [{"photo": str(file)}])
    with CaptureQueriesContext(connection) as queries:
        assert not uses.unused(project.pk, [file.digest])
    assert 'FROM "datasets_row"' in queries[-1]["sql"]


def test_bytes_without_a_record_are_swept_unless_they_are_new_or_another_databases(project):
    Project.objects.update(created_at=timezone.now() - timedelta(days=9))
    held = stored(project, image(0))
    thumbnail_of(MediaFile.objects.get())
    stray, fresh, earlier = (store.write(project.pk, image(seed)).reference for seed in (1, 2, 3))
    days = {
        store.path_of(project.pk, one.digest): age for one, age in [(held, 2), (stray, 2), (fresh, 0), (earlier, 10)]
    }
    days[store.thumbnail_path_of(project.pk, held.digest)] = 2
    for path, age in days.items():
        os.utime(default_storage.path(path), (time.time() - age * 86400,) * 2)
    actions.sweep_strays()
    assert set(days) - set(store.paths_in(project.pk)) == {store.path_of(project.pk, stray.digest)}
