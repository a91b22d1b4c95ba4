"""A real `evalsite serve`, with its own data folder, database and workers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import httpx
import pytest
from filelock import FileLock

from tests.support.pumps import eventually


class Server:
    def __init__(self, folder):
        self.data = folder / "data"
        self.log = folder / "serve.log"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(("EVALSITE", "DJANGO"))
        }
        self.environment["EVALSITE_DATA_DIR"] = str(self.data)
        self.port = 0
        self.terminal = None

    def start(self, *options):
        with self.log.open("w") as log:
            command = [sys.executable, "-m", "evalsite", "serve", "--port", str(self.port), *options]
            self.process = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        self.url = self.printed(r"running at (\S+)")
        self.port = httpx.URL(self.url).port
        return self

    def printed(self, pattern):
        def look():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(pattern, self.log.read_text())

        return eventually(look, 180)[1]

    def stop(self):
        if terminal := self.terminal:
            self.terminal = None
            terminal.communicate()
        self.process.terminate()
        return self.process.wait(60)

    def command(self, *arguments):
        command = [sys.executable, "-m", "evalsite", *arguments]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=False)

    def ask(self, *arguments):
        """The one line that a command prints."""
        self.terminal = self.terminal or subprocess.Popen(
            [sys.executable, Path(__file__).with_name("terminal.py")],
            env=self.environment | {"PYTHONSAFEPATH": "1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        print(json.dumps(arguments), file=self.terminal.stdin, flush=True)
        return self.terminal.stdout.readline().strip()

    def api(self, project, role="admin"):
        """A client for the project, which is made if missing."""
        key = self.ask("create-key", "--project", project, "--role", role)
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=f"{self.url}/api/v1", headers=headers, timeout=60, trust_env=False)

    def sign_in(self, page, email=None):
        link = self.ask("sign-in-link", *filter(None, [email]))
        assert link.startswith(f"{self.url}/")
        page.goto(link)


@pytest.fixture(scope="session")
def migrated(tmp_path_factory, worker_id):
    """Gives a server on a copy of a new data folder. Copying one takes a fraction of what making it does."""
    folder = tmp_path_factory.getbasetemp()
    original = Server(folder if worker_id == "master" else folder.parent)
    with FileLock(original.log.with_suffix(".lock")):
        if not original.data.exists():
            assert original.command("migrate").returncode == 0

    def copy_to(folder):
        subprocess.run(["cp", "-Rp", original.data, folder], check=True)  # shutil would lose the database's owner
        return Server(folder)

    return copy_to


@pytest.fixture(scope="session")
def server(tmp_path_factory, migrated):
    """Shared by the whole run. Each test takes a project of its own."""
    running = migrated(tmp_path_factory.mktemp("server")).start()
    yield running
    running.stop()
    assert "traceback" not in running.log.read_text().lower(), running.log.read_text()


@pytest.fixture
def own_server(tmp_path, migrated):
    """Not yet started, for tests that stop or kill it."""
    server = migrated(tmp_path)
    yield server
    if hasattr(server, "process"):
        server.stop()


class Site:
    """A fresh project on the shared server: `api` is its admin's client, and `page` the signed-in owner's."""

    def __init__(self, server, page):
        self.slug = f"project-{uuid4().hex[:8]}"
        self.api = server.api(self.slug)
        self.url = f"{server.url}/p/{self.slug}/"
        self.page = page
        server.sign_in(page)

    def open(self, path=""):
        self.page.goto(self.url + path)
        return self.page


@pytest.fixture
def site(server, page):
    site = Site(server, page)
    with site.api:
        yield site
