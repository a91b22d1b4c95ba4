import json
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from cryptography.fernet import Fernet

from benchmarks.provider import picture
from evalsite.server import folders
from evalsite.server.backups.contents import MANIFEST
from evalsite.server.postgres import DATABASE, ROLE
from tests.experiments.factories import NUMBER, STRONG, WEAK, accepted, sums
from tests.support.pumps import eventually
from tests.support.server import Server

# PostgreSQL spells a condition differently once it has read its own spelling of it.
SCHEMA = """
    SELECT regexp_replace(indexdef, ' WHERE .*', ' WHERE') FROM pg_indexes WHERE schemaname = 'public'
    UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f'
    UNION ALL SELECT pg_get_triggerdef(oid) || tgenabled::text FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1
"""
TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"


def sql(data, query):
    with psycopg.connect(host=str(folders.socket_folder(data)), user=ROLE, dbname=DATABASE) as connection:
        cursor = connection.execute(query)
        return cursor.description and [value for (value,) in cursor]


def rows_of(data):
    names = sql(data, TABLES)
    return {name: sql(data, f"SELECT one::text FROM {name} AS one ORDER BY 1") for name in names}


def run(api, column):
    made = accepted(api.post("/experiments", json={"dataset": "qa", "columns": [column], "scorers": [NUMBER]}))
    eventually(lambda: api.get(f"/experiments/{made['id']}").json()["status"] == "completed", 120)
    return f"/experiments/{made['id']}"


def fill(api, mock):
    accepted(api.post("/providers", json={"name": "local", "base_url": mock.url, "api_key": "sk-kept"}))
    rows = [row | {"q": row["q"] + " tab\t, line\n, \\N, \\. and 日本語"} for row in sums(10)]
    file = ("qa.jsonl", "\n".join(map(json.dumps, rows)))
    accepted(api.post("/datasets/import", data={"name": "qa", "expected": "expected"}, files={"file": file}))
    return "/media/" + accepted(api.post("/media", files={"file": ("cat.png", picture("cat"))}))["digest"]


@pytest.mark.slow
def test_an_empty_data_folder_gets_the_same_records_and_working_keys(own_server, mock, receiver):
    api = own_server.start().api("Kept")
    image = fill(api, mock)
    hook = accepted(api.post("/alerts/channels", json={"name": "hook", "kind": "webhook", "url": receiver.url}))
    accepted(api.post("/services", json={"name": "orders", "url": receiver.url, "secret": "Bearer kept"}))
    experiment = run(api, WEAK)
    paths = [experiment, f"{experiment}/cells", image, "/audit", "/datasets/qa/rows"]
    before = [api.get(path).raise_for_status().content for path in paths]
    schema = sql(own_server.data, SCHEMA)
    file = own_server.data.parent / "evalsite.zip"
    assert own_server.command("backup", file).returncode == 0
    assert file.stat().st_mode & 0o777 == 0o600
    own_server.stop()
    shutil.rmtree(own_server.data)

    restored = own_server.command("restore", file)
    assert restored.stdout == f"Restored {file}, with 1 media files.\n", restored.stderr
    own_server.start()
    assert [api.get(path).content for path in paths] == before
    assert sql(own_server.data, SCHEMA) == schema
    with pytest.raises(psycopg.IntegrityError, match="append-only"):
        sql(own_server.data, "DELETE FROM history_auditentry")

    mock.headers.clear()
    run(api, STRONG)
    assert {headers["Authorization"] for headers in mock.headers} == {"Bearer sk-kept"}
    api.post("/alerts/channels/hook/test").raise_for_status()
    eventually(lambda: receiver.received)
    key = Fernet(folders.read_secrets(own_server.data)["EVALSITE_ENCRYPTION_KEY"])
    stored = "SELECT encrypted_secret FROM alerts_channel UNION ALL SELECT encrypted_secret FROM agents_service"
    assert [key.decrypt(one).decode() for one in sql(own_server.data, stored)] == [hook["secret"], "Bearer kept"]


@pytest.fixture(scope="module")
def backup(server, tmp_path_factory):
    """Taken while rows are being added."""
    file = tmp_path_factory.mktemp("backup") / "evalsite.zip"
    with server.api("Busy") as api, ThreadPoolExecutor() as threads:
        accepted(api.post("/media", files={"file": ("cat.png", picture("cat"))}))
        accepted(api.post("/datasets", json={"name": "busy", "columns": ["q"]}))
        taking = threads.submit(server.command, "backup", file)
        while not taking.done():
            accepted(api.post("/datasets/busy/rows", json={"rows": [{"inputs": {"q": "More"}}]}))
    assert taking.result().returncode == 0, taking.result().stderr
    return file


def altered(backup, path, **changes):
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(json.loads(content) | changes) if name == MANIFEST else content)
    return path


@pytest.mark.slow
def test_a_bad_file_is_refused_before_anything_is_made(backup, tmp_path):
    whole = backup.read_bytes()
    with zipfile.ZipFile(backup) as archive:
        inside = archive.getinfo("tables/history_auditentry").header_offset + 100
    (tmp_path / "short").write_bytes(whole[:-50])
    (tmp_path / "flipped").write_bytes(whole[:inside] + bytes([whole[inside] ^ 1]) + whole[inside + 1 :])
    altered(backup, tmp_path / "newer", migrations=[["experiments", "9999_later"]])
    target = Server(tmp_path)
    for name, reason in {
        "short": "cut short",
        "flipped": "damaged",
        "newer": "a newer",
        "none": "No such file",
    }.items():
        result = target.command("restore", tmp_path / name)
        assert (result.returncode, reason in result.stderr) == (1, True)
    assert not (target.data / "postgres").exists()


@pytest.mark.slow
def test_a_database_url_is_restored_wholly_or_not_at_all_and_only_once(backup, deployment, tmp_path):
    host = deployment.host()
    assert "in the environment is not the backup's" in host.command("restore", backup).stderr
    del host.environment["EVALSITE_SECRET_KEY"], host.environment["EVALSITE_ENCRYPTION_KEY"]

    failing = altered(backup, tmp_path / "failing", sequences={"history_auditentry_id_seq": -1})
    assert "could not be restored" in host.command("restore", failing).stderr
    assert sql(deployment.folder, TABLES) == []

    replaced = (host.data / folders.SECRETS).read_text()
    assert host.command("restore", backup).returncode == 0
    assert [kept.read_text() for kept in host.data.glob("secrets.env.*.old")] == [replaced]
    rows = rows_of(deployment.folder)
    assert "not empty" in host.command("restore", backup).stderr
    assert rows_of(deployment.folder) == rows
    # One transaction adds a row and its audit entry, so a snapshot has as many of each.
    project = "(SELECT id FROM accounts_project WHERE name = 'Busy')"
    added = f"SELECT count(*) FROM history_auditentry WHERE project_id = {project} AND action LIKE '%row%'"
    kept = "SELECT count(*) FROM datasets_row WHERE dataset_id = (SELECT id FROM datasets_dataset WHERE name = 'busy')"
    assert sql(deployment.folder, added) == sql(deployment.folder, kept) != [0]

    again = tmp_path / "again.zip"
    assert host.command("backup", again).returncode == 0
    with zipfile.ZipFile(backup) as first, zipfile.ZipFile(again) as second:
        for name in set(first.namelist()) - {MANIFEST}:
            assert sorted(first.read(name).splitlines()) == sorted(second.read(name).splitlines()), name

    shutil.rmtree(host.data / "files")
    whole = again.read_bytes()
    result = host.command("backup", again)
    assert (result.returncode, "not in this host's storage" in result.stderr) == (1, True)
    assert [kept.read_bytes() for kept in tmp_path.glob("again.zip.*.old")] == [whole]


@pytest.mark.slow
def test_a_backup_from_before_a_migration_is_brought_up_to_date(backup, deployment, tmp_path):
    with zipfile.ZipFile(backup) as archive, zipfile.ZipFile(tmp_path / "older", "w") as older:
        manifest = json.loads(archive.read(MANIFEST))
        manifest["migrations"].remove(["sessions", "0001_initial"])
        del manifest["tables"]["django_session"]
        applied = [line for line in archive.open("tables/django_migrations") if b"\tsessions\t" not in line]
        changed = {MANIFEST: json.dumps(manifest), "tables/django_migrations": b"".join(applied)}
        for name in archive.namelist():
            older.writestr(name, changed.get(name) or archive.read(name))
        secrets = folders.parse_secrets(archive.read(folders.SECRETS).decode())
    result = deployment.host(**secrets).command("restore", tmp_path / "older")
    assert (result.returncode, "newer than its database" in result.stderr) == (0, True), result.stderr
    assert "django_session" in sql(deployment.folder, TABLES)
