"""The commands that start from a fresh clone, and install what they need."""

import re
import shutil
import subprocess

import pytest

from tests.evalsite.test_demo import VERDICT, expected_verdict
from tests.support.deployment import Host
from tests.support.examples import ROOT, Reader, examples

pytestmark = pytest.mark.slow


@pytest.fixture
def clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT, tmp_path / "clone"], check=True)
    return tmp_path / "clone"


def test_the_readmes_commands(clone, tmp_path):
    lines = [line.partition("#")[0].split() for one in examples("README.md") for line in one.code.splitlines()]
    serve, test = filter(None, lines)
    host = Host(tmp_path)
    with host.log.open("w") as log:
        command = [*serve, "--port", "0"]
        host.process = subprocess.Popen(command, cwd=clone, env=host.environment, stdout=log, stderr=log)
    try:
        assert host.printed(VERDICT) == expected_verdict()
        host.printed(r"one-time link: (\S+)")
    finally:
        assert host.stop() == 0
    tested = Reader(clone).run(" ".join([*test, "tests/api/test_parity.py"]))  # not all: that is what is running
    assert tested.returncode == 0, tested.stdout


@pytest.mark.skipif(not shutil.which("uv"), reason="It needs uv.")
def test_pinning_again_keeps_the_pins(clone):
    def django():
        return re.findall(r"^django==.*", (clone / "constraints.txt").read_text(), re.MULTILINE)

    before = django()
    Reader(clone, UV_NATIVE_TLS="1").follow(examples("docs/contributing.md", only=["Dependencies and migrations"]))
    assert django() == before != []
