"""Separate `evalsite web` and `evalsite worker` processes, as on several hosts, on a PostgreSQL of their own."""

import json
import re
import socket
import subprocess
import sys
from secrets import token_urlsafe

import httpx
import pytest
from cryptography.fernet import Fernet

from evalsite.server.postgres import DATABASE, ROLE, PrivatePostgres
from tests.support.pumps import eventually
from tests.support.server import Server


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def entries(host):
    return [json.loads(line) for line in host.log.read_text().splitlines()]


class Host(Server):
    """One process, with a data folder of its own."""

    def launch(self, *arguments):
        with self.log.open("w") as log:
            command = [sys.executable, "-m", "evalsite", *arguments]
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        return self

    def listening(self):
        self.port = int(self.printed(r"Listening on [\d.]+:(\d+)"))
        self.url = f"http://127.0.0.1:{self.port}"
        return self

    def get(self, path, **options):
        return httpx.get(self.url + path, trust_env=False, timeout=60, **options)

    def healthy(self):
        eventually(lambda: self.get("/healthz").is_success, 120)
        return self

    def refusal(self):
        assert self.process.wait(120) == 1
        return re.sub(r"\s+", " ", self.log.read_text())


class Deployment:
    def __init__(self, folder):
        self.folder = folder
        self.hosts = []
        self.postgres = PrivatePostgres(folder, fsync="off")
        self.variables = {
            "DATABASE_URL": f"postgres://{ROLE}@/{self.postgres.sockets}/{DATABASE}",
            "EVALSITE_SECRET_KEY": token_urlsafe(48),
            "EVALSITE_ENCRYPTION_KEY": Fernet.generate_key().decode(),
            "EVALSITE_PUMPS": "1",
        }

    def host(self, **variables):
        folder = self.folder / f"host-{len(self.hosts)}"
        folder.mkdir()
        host = Host(folder)
        host.environment |= self.variables | variables
        self.hosts.append(host)
        return host

    def web(self, **variables):
        return self.host(**variables).launch("web", "--port", "0")

    def worker(self, *options, **variables):
        return self.host(**variables).launch("worker", *options)

    def end(self):
        for host in self.hosts:
            if hasattr(host, "process"):
                host.stop()
        self.postgres.stop()


@pytest.fixture
def deployment(tmp_path):
    deployment = Deployment(tmp_path)
    deployment.postgres.start()
    yield deployment
    deployment.end()
