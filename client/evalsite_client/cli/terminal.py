"""Reports for a terminal, which are the same without colour in a log."""

import os
import shutil
import sys
import unicodedata
from collections.abc import Sequence

from evalsite_client.cli import tables
from evalsite_client.gating import Gate
from evalsite_client.progress import is_terminal
from evalsite_client.shapes import Experiment, Verdict
from evalsite_client.text import printable

BOLD, DIM, RED, GREEN = "1", "2", "1;31", "1;32"
RULE = "│ "  # it keeps other people's text from starting a line, where a CI runner looks for its commands
REGRESSIONS = 3
LOG_WIDTH = 160


def show_run(run: Experiment) -> None:
    print(f"\nExperiment {_styled(printable(tables.subject(run)), BOLD)}\n{_styled(run['url'], DIM)}")
    if run["status"] != "completed":
        print(_styled(printable(f"The run {run['status']}. {run['error'] or run['stop_reason'] or ''}"), RED))
    for table in (tables.results(run), tables.scores(run), tables.errors(run)):
        _show(table)


def show_verdicts(run: Experiment, baseline: Experiment, verdicts: Sequence[Verdict], *, sentences: bool) -> None:
    for column, verdict in zip(run["columns"], verdicts, strict=True):
        pair = f"Column {column['label']} against {baseline['name']}"
        print(f"\n{_styled(printable(pair), BOLD)}\n{tables.movement(verdict)}")
        for line in [verdict["sentence"]] * sentences + [*tables.cautions(verdict)]:
            print(line)
        _show_regressions(verdict)


def show_gate(gate: Gate) -> None:
    show_run(gate.experiment)
    if gate.baseline:
        show_verdicts(gate.experiment, gate.baseline, gate.verdicts, sentences=False)
    print()
    several = len(gate.experiment["columns"]) > 1
    names = [printable(check.name + f" ({check.column})" * several) for check in gate.checks]
    for name, check in zip(names, gate.checks, strict=True):
        mark = _styled("pass", GREEN) if check.passed else _styled("FAIL", RED)
        print(f"{mark}  {name:<{max(map(len, names))}}  {printable(check.detail)}")
    print(
        f"\n{_styled(gate.outcome.headline, GREEN if gate else RED)}"
        + f" (exit code {gate.outcome.value})" * (not gate)
    )


def _show_regressions(verdict: Verdict) -> None:
    width = shutil.get_terminal_size().columns - 13 if is_terminal(sys.stdout) else LOG_WIDTH
    (_, *names), *lines = tables.regressions(verdict, max(width, 20))
    for row, *texts in lines[:REGRESSIONS]:
        print(f"\n{_styled(RULE, DIM)}Row {row} regressed")
        for name, text in zip(names, texts, strict=True):
            if text:
                print(_styled(f"{RULE}{name:<10}", DIM) + text)
    if (more := verdict["counts"]["regressed"] - REGRESSIONS) > 0:
        print(f"\nThe run's page has {more:,} more.")


def _show(table: tables.Table) -> None:
    if len(table) < 2:
        return
    widths = [max(map(_width, cells)) for cells in zip(*table, strict=True)]
    room = shutil.get_terminal_size().columns - 2 * len(widths) - 2
    while is_terminal(sys.stdout) and sum(widths) > room and max(widths) > 10:
        widths[widths.index(max(widths))] -= 1
    print()
    for number, line in enumerate(table):
        cells = [_fitted(*cell, right=at > 0) for at, cell in enumerate(zip(line, widths, strict=True))]
        print(_styled(RULE, DIM) + _styled("  ".join(cells).rstrip(), "" if number else DIM))


def _fitted(text: str, width: int, *, right: bool) -> str:
    if _width(text) > width:
        while _width(text) >= width:
            text = text[:-1]
        text += "…"
    padding = " " * (width - _width(text))
    return padding + text if right else text + padding


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(one) else 1 + (unicodedata.east_asian_width(one) in "WF") for one in text)


def _styled(text: str, style: str) -> str:
    coloured = style and is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")
    return f"\x1b[{style}m{text}\x1b[0m" if coloured else text
