"""Following a page of the docs as its reader would, from the page's own text.

Every fenced block is an example. `python`, `sh` and `js` blocks are run, each in a process of its own, in one folder.
A block with `title="PATH"` is written to that file. A `text` block is what the example before it prints, where `…`
stands for anything and runs of spaces count as one. A `json` block is likewise the JSON that it prints. Any other block
fails, so none goes untried.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
RUNNERS = {
    "python": ["python", "-c"],
    "sh": ["bash", "-euo", "pipefail", "-c"],
    "js": ["node", "--input-type=module", "-e"],
}


class Example(NamedTuple):
    where: str
    section: str
    language: str
    title: str | None
    code: str


def blocks(page):
    section = ""
    tokens = MarkdownIt().parse((ROOT / page).read_text("utf-8"))
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before and before.type == "heading_open":
            section = token.content
        elif token.type == "fence":
            title = re.search(r'title="(.+?)"', token.info)
            language = token.info.partition(" ")[0]
            yield Example(f"{page}:{token.map[0] + 1}", section, language, title and title[1], token.content)


def examples(page, *, only=(), but=()):
    """The examples of a page such as "docs/ci.md". `only` and `but` name headings."""
    found = [one for one in blocks(page) if one.section not in but and (one.section in only or not only)]
    assert found, f"{page} has no such examples."
    return found


def _pattern(shown):
    return ".*?".join(map(re.escape, " ".join(shown.split()).split("…")))


def as_shown(real, shown):
    """`real` JSON, with `shown`'s texts wherever they fit it, so that the two are equal if the docs are right."""
    if isinstance(real, dict) and isinstance(shown, dict):
        return {name: as_shown(value, shown.get(name)) for name, value in real.items()}
    fits = isinstance(real, str) and isinstance(shown, str) and re.fullmatch(_pattern(shown), " ".join(real.split()))
    return shown if fits else real


class Reader:
    """Someone at a shell in `folder`, with this environment's commands on their path and `variables` set."""

    def __init__(self, folder, **variables):
        self.folder = folder
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("EVALSITE", "DJANGO"))}
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.environment = inherited | {"PATH": path, "NO_PROXY": "127.0.0.1,localhost"} | variables

    def follow(self, examples):
        printed = ""
        for example in examples:
            if example.title:
                self.write(example.title, example.code)
            elif example.language == "text":
                found = re.search(_pattern(example.code), " ".join(printed.split()))
                assert found, f"{example.where} differs from:\n{printed}"
            elif example.language == "json":
                assert printed, f"{example.where} follows no example that it could be the reply of."
                shown = json.loads(example.code)
                assert as_shown(json.loads(printed), shown) == shown, f"{example.where} differs from:\n{printed}"
            else:
                assert example.language in RUNNERS, f"{example.where} can be neither run nor saved."
                ran = self.run(example.code, example.language)
                assert ran.returncode == 0, f"{example.where} failed:\n{ran.stdout}"
                printed = ran.stdout

    def write(self, name, content):
        file = self.folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content, "utf-8")

    def run(self, code, language="sh"):
        """The ended process, with what it wrote to either stream in `stdout`."""
        command = RUNNERS[language]
        if not shutil.which(command[0], path=self.environment["PATH"]):
            pytest.skip(f"It needs {command[0]}.")
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        return subprocess.run([*command, code], cwd=self.folder, env=self.environment, timeout=300, **streams)
