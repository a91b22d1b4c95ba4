import asyncio
import gc
import json
import logging
from smtplib import SMTPAuthenticationError

import pytest
from botocore.exceptions import ClientError

from evalsite.server.logs import JsonLines, Text
from tests.evalsite.test_backups import sql
from tests.experiments.factories import STRONG, accepted
from tests.support.deployment import entries
from tests.support.provider import failure
from tests.support.pumps import eventually

CANARY = "canary"


@pytest.mark.slow
def test_faults_in_real_processes_are_logged_without_what_they_quote(deployment, mock):
    web, worker = deployment.web(), deployment.worker()
    api = web.listening().healthy().api("Logs")
    link = web.command("sign-in-link").stdout.strip().replace("http://127.0.0.1:8000", "")
    accepted(api.post("/providers", json={"name": "local", "base_url": mock.url, "api_key": "sk-canary"}))
    accepted(api.post("/datasets/import", data={"name": "qa"}, files={"file": ("qa.csv", "q\ncanary input")}))

    def run():
        made = accepted(api.post("/experiments", json={"dataset": "qa", "columns": [STRONG]}))
        eventually(lambda: api.get(f"/experiments/{made['id']}").json()["status"] in ("completed", "failed"), 90)

    mock.answer = lambda request: failure(401, "sk-canary is wrong for canary input")
    run()
    # PostgreSQL quotes the whole row that breaks a constraint.
    for table in ("prompts_promptversion", "experiments_cell", "accounts_user"):
        sql(deployment.folder, f"ALTER TABLE {table} ADD CONSTRAINT broken CHECK (false) NOT VALID")
    mock.answer = lambda request: "canary output"
    run()
    prompt = {"name": "p", "messages": [{"role": "user", "content": "canary prompt"}]}
    assert api.post("/prompts?q=canary", json=prompt).status_code == 500
    assert web.get(link).status_code == 500
    assert [web.get("/canary").status_code, web.get("/", headers={"Host": "canary"}).status_code] == [404, 400]

    for host, table in ((web, "prompts_promptversion"), (web, "accounts_user"), (worker, "experiments_cell")):
        errors = [error for entry in entries(host) for error in entry.get("errors", [])]
        assert any(f"(CheckViolation, {table}, broken)" in error["type"] and error["traceback"] for error in errors)
        for secret in (CANARY, link.strip("/").rpartition("/")[2], api.headers["Authorization"].split()[1]):
            assert secret not in host.log.read_text()
    assert any(entry.get("route") == "/api/v1/prompts" and entry["status"] == 500 for entry in entries(web))


@pytest.mark.parametrize("formatter", [JsonLines, Text])
def test_no_way_of_logging_an_exception_gives_its_text(formatter, caplog):
    async def forgotten():
        raise ExceptionGroup(CANARY, [KeyError(CANARY)]) from ValueError(CANARY)

    async def forget():
        asyncio.get_running_loop().create_task(forgotten())
        await asyncio.sleep(0)

    asyncio.run(forget())
    gc.collect()
    logging.getLogger("jobs.pump").error("It broke: %s", ValueError(CANARY))
    logging.getLogger("django-q").error(f"Failed 'task' - {CANARY} : Traceback\n  File \"/a.py\", line 3, in go\n")
    written = "\n".join(map(formatter().format, caplog.records))
    assert CANARY not in written
    for kept in ("never retrieved", "in forgotten", "KeyError", "It broke: ValueError", "/a.py:3 in go"):
        assert kept in written


@pytest.mark.parametrize(
    ("error", "kept"),
    [
        (PermissionError(13, "Permission denied", "/data/files"), "PermissionError (Permission denied, /data/files)"),
        (SMTPAuthenticationError(535, CANARY), "SMTPAuthenticationError (535)"),
        (ModuleNotFoundError(CANARY, name="boto3"), "ModuleNotFoundError (boto3)"),
        (ClientError({"Error": {"Code": "403", "Message": CANARY}}, "PutObject"), "ClientError (PutObject, 403)"),
    ],
)
def test_a_fault_of_the_surroundings_says_enough_to_mend_it(error, kept):
    record = logging.makeLogRecord({"name": "jobs", "msg": "%s", "args": (error,)})
    assert json.loads(JsonLines().format(record))["message"] == kept


def test_an_entry_is_one_line_of_json():
    line = JsonLines().format(logging.makeLogRecord({"name": "jobs", "msg": "a\n%s", "args": (1,)}))
    assert ("\n" in line, json.loads(line)["message"]) == (False, "a\n1")
