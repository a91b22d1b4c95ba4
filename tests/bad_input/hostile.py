"""Text that tries to be more than text, and how to tell that it succeeded."""

import csv
import io
import json
import re
import zipfile
from html.parser import HTMLParser

MARK = "x-pwn"
# A name is short, on one line, and has no slash.
NAME = f'=cmd() onpwn=1 "\' onpwn=\'1" onpwn="1><{MARK}>~{{{{1|add:1}}}}~<!channel>*a*;\\z'
BACKWARDS = "\N{RIGHT-TO-LEFT OVERRIDE}"
LINK = "javascript:pwn()"
TEXT = (
    f"{NAME}{BACKWARDS}\r\nX-Pwn: 1\r\n\r\n</textarea></title></script>--><svg><{MARK} onpwn=1>{{% now 'Y' %}}"
    f"[a]({LINK}) <{LINK}|a> @here\n@SUM(1)\t+1,-2"
)
ADDRESSES = ("href", "src", "action", "formaction", "xlink:href", "hx-get", "hx-post")
BLOCKS = ("pre", "textarea")
FORMULA = re.compile(r"[=+\-@\t\r](?![\d.]+\Z)")


class Page(HTMLParser):
    """`faults` are where the text became markup, and `links` the site's addresses that it leads to."""

    def __init__(self, html):
        super().__init__()
        self.links, self.in_block = [], False
        signs = {f"<{MARK}": "markup", "~2~": "a template", f"&amp;lt;{MARK}": "escaped twice"}
        self.faults = [f"{what}: {_around(html, sign)}" for sign, what in signs.items() if sign in html]
        self.feed(html)

    def handle_data(self, data):
        if BACKWARDS in data and not self.in_block:
            self.faults.append(f"words that read backwards: {data[:80]!r}")

    def handle_endtag(self, tag):
        self.in_block &= tag not in BLOCKS

    def handle_starttag(self, tag, attributes):
        self.in_block |= tag in BLOCKS
        for name, value in attributes:
            value = value or ""
            if name.startswith("on"):
                self.faults.append(f"an attribute of <{tag}>")
            elif name in ADDRESSES and value.strip().lower().startswith("javascript:"):
                self.faults.append(f"a script in {name} of <{tag}>")
            elif name in ("href", "hx-get") and value.startswith(("/", "?")):
                self.links.append(value)
            elif name.startswith("hx-") and name not in ADDRESSES and MARK in value and not _is_json(value):
                self.faults.append(f"an instruction in {name} of <{tag}>")


def faults_in(response):
    """Of any reply, by what it says that it is."""
    kind, content = response.get("Content-Type", "").partition(";")[0], response.content
    faults = [f"the header {name}" for name, value in response.items() if name == "X-Pwn" or not value.isprintable()]
    if "%E2%80%AE" in response.get("Content-Disposition", ""):
        faults.append("a file name that reads backwards")
    if response.get("X-Content-Type-Options") != "nosniff":
        faults.append("a type that a browser may guess")
    if kind in ("text/html", "image/svg+xml"):
        faults += Page(content.decode()).faults
    elif kind == "text/csv":
        faults += formulas_in(content)
    elif content.startswith(b"PK"):
        faults += _faults_in_zip(zipfile.ZipFile(io.BytesIO(content)))
    elif kind.startswith("application/json"):
        faults += ["broken JSON" for line in content.splitlines() if not _is_json(line)]
    return faults


def formulas_in(content):
    rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    return [f"a formula: {cell[:20]}" for row in rows for cell in row if FORMULA.match(cell)]


def _faults_in_zip(archive):
    for name in archive.namelist():
        if not re.fullmatch(r"([\w-]+/)*[\w.\[\]]+", name):
            yield f"the entry {name!r}"
        if name.endswith(".csv"):
            yield from formulas_in(archive.read(name))
        elif name.startswith("xl/worksheets/") and re.search(rb"<f[ >]|<hyperlink|<x-pwn", archive.read(name)):
            yield f"a formula, link or markup in {name}"


def _is_json(text):
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def _around(text, sign):
    return repr(text[max(0, text.index(sign) - 90) : text.index(sign) + 10])
