"""Installing as a user would: into a clean environment, and running away from the checkout."""

import json
import os
import re
import subprocess
import sys

import httpx
import pytest

from tests.evalsite.test_demo import VERDICT, expected_verdict
from tests.support.deployment import Host
from tests.support.examples import ROOT

pytestmark = pytest.mark.slow

HUGGING_FACE = "import datasets; print(datasets.Dataset.from_dict({'n': [1, 2]}).map(lambda row: {'n': -row['n']})[1])"


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "DJANGO"))}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def install(folder, *requirements):
    """The new environment's Python."""
    python = folder / "environment/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", "environment", cwd=folder)
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", *requirements, cwd=folder)
    return python


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=folder)
    return next(folder.glob("evalsite-*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_server_runs_its_demo_beside_hugging_face_datasets(source, tmp_path):
    python = install(tmp_path, source(tmp_path), "datasets")
    host = Host(tmp_path)
    with host.log.open("w") as log:
        command = [python.with_name("evalsite"), "serve", "--demo", "--port", "0"]
        host.process = subprocess.Popen(command, cwd=tmp_path, env=host.environment, stdout=log, stderr=log)
    try:
        assert host.printed(VERDICT) == expected_verdict()
        with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
            page = browser.get(host.printed(r"one-time link: (\S+)")).raise_for_status()
            assert "Recorded answers" in page.text
            browser.get(page.url.join(re.search(r'src="(\S+page\.js)"', page.text)[1])).raise_for_status()
    finally:
        assert host.stop() == 0
    assert run(python, "-c", f"import evalsite; {HUGGING_FACE}", cwd=tmp_path) == "{'n': -2}\n"


def test_the_client_installs_with_only_httpx(tmp_path):
    python = install(tmp_path, f"{git_url(tmp_path)}#subdirectory=client")
    listed = run(sys.executable, "-m", "pip", "--python", python, "list", "--format=json", cwd=tmp_path)
    names = {package["name"].replace("_", "-") for package in json.loads(listed)}
    of_httpx = {"anyio", "certifi", "h11", "httpcore", "idna", "sniffio", "typing-extensions"}
    assert names - of_httpx == {"evalsite-client", "httpx"}
    run(python, "-c", "from evalsite_client import *", cwd=tmp_path)
