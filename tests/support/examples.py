"""Following a page of the docs as its reader would, from the page's own text.

Every fenced block is an example. `python`, `sh` and `js` blocks are run, each in a process of its own, in one folder.
A block with `title="PATH"` is written to that file. A `text` block is what the example before it prints, where `…`
stands for anything and runs of spaces count as one. A block in any other language fails, so none goes untried.
"""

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


def examples(page, *, only=(), but=()):
    """The examples of a page such as "docs/ci.md". `only` and `but` name headings."""
    found, section = [], ""
    tokens = MarkdownIt().parse((ROOT / page).read_text("utf-8"))
    for before, token in zip([None, *tokens], tokens, strict=False):
        if before and before.type == "heading_open":
            section = token.content
        elif token.type == "fence" and section not in but and (section in only or not only):
            title = re.search(r'title="(.+?)"', token.info)
            language = token.info.partition(" ")[0]
            found.append(Example(f"{page}:{token.map[0] + 1}", section, language, title and title[1], token.content))
    assert found, f"{page} has no such examples."
    return found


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
                pattern = ".*?".join(map(re.escape, " ".join(example.code.split()).split("…")))
                assert re.search(pattern, " ".join(printed.split())), f"{example.where} differs from:\n{printed}"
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
