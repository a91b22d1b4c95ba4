"""A gate's summary for a pull request."""

import re
from collections.abc import Container

from evalsite_client.cli import tables
from evalsite_client.gating import Gate, Outcome
from evalsite_client.shapes import Verdict
from evalsite_client.text import printable

PLAIN = re.compile(r"(?:[A-Za-z0-9 ,;%()']|[.:](?![^ ])|\.[0-9])*")


def summary(gate: Gate) -> str:
    run = gate.experiment
    checks = [[_mark(one.passed), _prose(one.name), one.column, _prose(one.detail)] for one in gate.checks]
    blocks = [
        f"### {'✅' if gate else '❌'} {gate.outcome.headline}",
        f"{literal(tables.subject(run))} · [Open in Evalsite](<{run['url']}>)",
        _table([["Result", "Check", "Column", "Detail"], *checks], quoted={2}),
        _table(tables.results(run), quoted={0}),
        _table(tables.scores(run), quoted={0}, quoted_headings=True),
        _table(tables.errors(run), quoted={0}),
    ]
    for column, verdict in zip(run["columns"], gate.verdicts, strict=False):
        assert gate.baseline
        blocks += [
            f"#### {literal(column['label'])} against {literal(gate.baseline['name'])}",
            " ".join([tables.movement(verdict), *tables.cautions(verdict)]),
            "The first rows that regressed:" if verdict["regressions"] else "",
            _regressions(verdict),
        ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def no_baseline(reason: str) -> str:
    return f"### ❌ {Outcome.NO_BASELINE.headline}\n\n{literal(reason)}\n"


def literal(text: str) -> str:
    """A code span. Backslashes would not do: GitHub links @names, #numbers and addresses after it has read them."""
    if not (text := printable(text)):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _regressions(verdict: Verdict) -> str:
    headings, *lines = tables.regressions(verdict, 120)
    if "Trace" in headings:
        lines = [[*texts, url and f"[Open](<{url}>)"] for *texts, url in lines]
    return _table([headings, *lines], quoted=range(1, 6))


def _prose(text: str) -> str:
    """A check's words are mostly ours, but may quote a name or an error."""
    return text if PLAIN.fullmatch(text) else literal(text)


def _mark(passed: bool) -> str:
    return "Pass" if passed else "**Fail**"


def _table(table: tables.Table, *, quoted: Container[int], quoted_headings: bool = False) -> str:
    """`quoted` are the places of the columns that may hold other people's text."""
    headings, *lines = table
    if quoted_headings:
        headings = [headings[0], *map(literal, headings[1:])]
    body = [[literal(cell) if place in quoted else cell for place, cell in enumerate(line)] for line in lines]
    rows = [headings, ["---"] * len(headings), *body] if body else []
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)
