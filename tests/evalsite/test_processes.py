import psutil

from tests.evalsite.test_command import alive
from tests.support.pumps import eventually


def test_processes_wait_for_the_database_outlive_its_restart_and_end_cleanly(deployment):
    deployment.postgres.stop()
    hosts = first, second, worker = deployment.web(), deployment.web(), deployment.worker()
    for host in hosts:
        host.printed("(Waiting for the database)")
    deployment.postgres.start()  # so all three find it empty at once
    first.listening().healthy()
    second.listening().healthy()
    assert not any("traceback" in host.log.read_text() for host in hosts)

    deployment.postgres.stop()
    assert first.get("/healthz").status_code == 503
    deployment.postgres.start()
    with first.api("After") as api:
        assert api.get("/datasets").json()["results"] == []
    first.healthy()

    workers = psutil.Process(worker.process.pid).children(recursive=True)
    assert [host.stop() for host in hosts] == [0, 0, 0]
    eventually(lambda: not any(map(alive, workers)), 10)
