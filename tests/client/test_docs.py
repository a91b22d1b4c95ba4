"""The client's pages, followed from their own text."""

import shutil
import sys
from uuid import uuid4

import pytest
import yaml

from tests.support.examples import ROOT, Reader, examples

PACKAGES = "import importlib.metadata as m; print(*(one.name.lower() for one in m.distributions()))"


@pytest.fixture
def newcomer(tmp_path, server, mock):
    """In an empty project, beside a copy of the client's source."""
    shutil.copytree(ROOT / "client", tmp_path / "client", ignore=shutil.ignore_patterns("__pycache__"))
    with server.api(f"project-{uuid4().hex[:8]}") as api:
        api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url}).raise_for_status()
        key = api.headers["Authorization"].removeprefix("Bearer ")
    return Reader(tmp_path, EVALSITE_URL=server.url, EVALSITE_API_KEY=key)


def enter_clean_environment(reader):
    assert reader.run(f"'{sys.executable}' -m venv clean").returncode == 0
    reader.environment["PATH"] = f"{reader.folder / 'clean/bin'}:{reader.environment['PATH']}"
    reader.environment.pop("PYTHONPATH", None)


@pytest.mark.slow
def test_the_clients_page_in_a_clean_environment(newcomer):
    enter_clean_environment(newcomer)
    newcomer.follow(examples("docs/client.md", but=["JavaScript"]))

    installed = set(newcomer.run(PACKAGES, "python").stdout.split())
    assert {"evalsite-client", "httpx"} <= installed
    assert not installed & {"evalsite", "django", "pyyaml", "pandas", "pydantic"}
    newcomer.write("run.yaml", "dataset: capitals")
    refused = newcomer.run("evalsite-client run run.yaml")
    assert (refused.returncode, refused.stdout) == (2, "evalsite-client: YAML files need PyYAML: pip install pyyaml\n")
    newcomer.follow(examples("docs/ci.md", only=["Install"]))
    assert "either `task`" in newcomer.run("evalsite-client run run.yaml").stdout

    if not shutil.which("npm"):
        pytest.skip("The rest needs Node.")
    newcomer.write("package.json", "{}")
    newcomer.environment |= {"npm_config_offline": "true", "npm_config_update_notifier": "false"}
    newcomer.follow(examples("docs/client.md", only=["JavaScript"]))


@pytest.mark.slow
def test_the_ci_page_and_its_workflow(newcomer):
    newcomer.follow(examples("docs/ci.md", but=["Install"]))

    commit = "git -c user.name=Test -c user.email=test@example.com commit -qm Client"
    assert newcomer.run(f"mkdir source; mv client source; cd source; git init -q; git add .; {commit}").returncode == 0
    enter_clean_environment(newcomer)
    summary = newcomer.folder / "step.md"
    newcomer.environment |= {"GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": "1", "GITHUB_SHA": "3f3a86f"}
    newcomer.environment |= {
        "EVALSITE_GIT": f"file://localhost{newcomer.folder}/source",
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    workflow = yaml.safe_load((newcomer.folder / ".github/workflows/evals.yml").read_text())
    ran = newcomer.run("\n".join(step["run"] for step in workflow["jobs"]["gate"]["steps"] if "run" in step))
    assert ran.stdout.endswith("Pinned ci-7-1 as the baseline of sums.\n"), ran.stdout
    assert "Gate passed" in summary.read_text("utf-8")


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nfalse\necho on\n```",
        "```sh\necho 1\n```\n```text\n2\n```",
        '```sh\necho {}\n```\n```json\n{"id": "…"}\n```',
        "```json\n{}\n```",
        "```toml\na = 1\n```",
        "No example.",
    ],
)
def test_a_wrong_or_untried_example_fails(tmp_path, page):
    (tmp_path / "page.md").write_text(page)
    with pytest.raises(AssertionError):
        Reader(tmp_path).follow(examples(tmp_path / "page.md"))
