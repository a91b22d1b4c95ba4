from django.db import IntegrityError, connection
from django.utils import timezone
from django_q.models import OrmQ
from django_q.signing import SignedPackage

from datasets.actions import uploads
from datasets.examples import Options
from datasets.models import Dataset, Upload
from tests.support.pumps import eventually


def abandoned(editor, monkeypatch):
    """An import that was queued long ago, and that no worker is on."""
    monkeypatch.setattr(uploads, "AT_ONCE_BYTES", 0)
    upload = uploads.stage(b"q\nx", "qa.csv", actor=editor.actor)
    for _ in range(2):
        uploads.start_import(upload, "qa", Options(), actor=editor.actor)
    Upload.objects.update(queued_at=timezone.now() - 2 * uploads.PATIENCE)
    return upload


def test_an_import_whose_worker_died_is_queued_again_and_done_once(editor, transactional_db, monkeypatch):
    upload = abandoned(editor, monkeypatch)
    uploads.tidy()
    assert OrmQ.objects.count() == 2
    for _ in range(2):
        uploads.run_import(upload.pk)
    upload = Upload._base_manager.get()
    assert (upload.status, upload.written, bytes(upload.content)) == ("done", 1, b"")
    assert (Dataset.objects.get().row_count, Dataset.objects.get().version) == (1, 1)


def test_one_that_keeps_dying_fails(editor, monkeypatch):
    abandoned(editor, monkeypatch)
    Upload.objects.update(attempts=uploads.MAX_ATTEMPTS - 1)
    uploads.tidy()
    assert "nothing was saved" in Upload.objects.get(status="failed").outcome


def test_a_file_that_nobody_came_back_for_is_dropped(editor):
    uploads.stage(b"q\nx", "qa.csv", actor=editor.actor)
    Upload.objects.update(queued_at=timezone.now() - 2 * uploads.KEPT)
    uploads.tidy()
    assert not Upload.objects.exists()


def test_a_worker_imports_a_large_file(server):
    content = "q\n" + "".join(f"{number} {'x' * 200}\n" for number in range(6000))
    with server.api("Uploads") as api:
        upload = api.post("/datasets/uploads", data={"name": "large"}, files={"file": ("large.csv", content)}).json()
        assert upload["status"] == "importing"
        eventually(lambda: api.get(f"/datasets/uploads/{upload['id']}").json()["status"] == "done")
        assert api.get("/datasets/large").json()["rows"] == 6000


def test_a_broken_import_is_logged_and_its_row_not_handed_to_the_queue(editor, monkeypatch, caplog):
    abandoned(editor, monkeypatch)
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE datasets_row ADD CHECK (false)")
    task = SignedPackage.loads(OrmQ.objects.get().payload)
    assert task["func"](*task["args"]) is None
    assert [entry.exc_info[0] for entry in caplog.records] == [IntegrityError]
