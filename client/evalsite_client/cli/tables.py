"""What every report shows, as rows of plain text with the headings first."""

from collections.abc import Sequence

from evalsite_client.shapes import Experiment, ScorerCounts, Verdict
from evalsite_client.text import counted, percent, printable

Table = list[list[str]]


def subject(run: Experiment) -> str:
    return f"{run['name']} on {run['dataset']} v{run['dataset_version']}"


def results(run: Experiment) -> Table:
    """A line for each column. Figures that no column has are left out."""
    lines = [
        {
            "Column": printable(column["label"], 40),
            "Pass rate": percent(column["pass_rate"]),
            "Passed": f"{column['passed']:,}",
            "Failed": f"{column['failed']:,}",
            "Errored": f"{column['errored']:,}",
            "Unscored": _figure(column["unscored"] or None, "{:,}"),
            "Missing": _figure(column["missing"] or None, "{:,}"),
            "Latency": _figure(column["mean_latency_ms"], "{:,.0f} ms"),
            "Cost": _figure(column["cost"], "${:,.4f}"),
        }
        for column in run["columns"]
    ]
    shown = [name for name in lines[0] if name == "Pass rate" or any(line[name] != "–" for line in lines)]
    return [shown, *([line[name] for name in shown] for line in lines)]


def scores(run: Experiment) -> Table:
    """As in the run's grid, an error rate is that of the corpus, and the mean of its rows has a name of its own."""
    lines = [["Score", *(printable(column["label"], 24) for column in run["columns"])]]
    for across in zip(*(column["scorers"] for column in run["columns"]), strict=True):
        name = printable(across[0]["name"], 40)
        if across[0]["rate_name"]:
            lines.append([name, *(percent(own["error_rate"]) + _errored(own) for own in across)])
            lines.append([f"{name}, mean of rows", *(percent(own["mean_score"]) for own in across)])
        else:
            lines.append([name, *(_figure(own["mean_score"], "{:.3f}") + _errored(own) for own in across)])
    return lines


def _errored(scorer: ScorerCounts) -> str:
    return f" ({scorer['errored']:,} errored)" if scorer["errored"] else ""


def errors(run: Experiment) -> Table:
    found = [error for column in run["columns"] for error in column["errors"]]
    return [["Error", "Cells"], *([printable(error["message"], 200), f"{error['cells']:,}"] for error in found)]


def regressions(verdict: Verdict, length: int) -> Table:
    lines = [
        [
            f"{row['position'] + 1:,}",
            printable(row["input"], length),
            printable(row["expected"], length),
            *_where_they_differ([row["baseline"], row["candidate"]], length),
            printable(row["reason"], length),
            row["trace_url"] or "",
        ]
        for row in verdict["regressions"]
    ]
    table = [["Row", "Input", "Expected", "Baseline", "This run", "Why", "Trace"], *lines]
    return table if any(line[-1] for line in lines) else [line[:-1] for line in table]


def _where_they_differ(texts: list[str], length: int) -> list[str]:
    """Two long answers that begin alike would look the same if only their ends were cut."""
    alike = next((at for at, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), min(map(len, texts)))
    start = min(alike - length // 3, max(map(len, texts)) - length + 1)
    return [printable(f"…{text[start:]}" if start > 1 else text, length) for text in texts]


def movement(verdict: Verdict) -> str:
    """In our own words alone, so that it needs no escaping."""
    if verdict["refused"]:
        return "No verdict."
    grade, rate = "incomplete" if verdict["incomplete"] else str(verdict["grade"]), verdict["pass_rate"]
    counts = ", ".join(f"{count:,} {what.replace('_', ' ')}" for what, count in verdict["counts"].items() if count)
    doubt = " (may be noise)" if rate["delta"] and not verdict["certain"] else ""
    # A grade that the two rates do not explain, such as a regression for being slower, needs its grounds.
    grounds = f" {verdict['grounds']}." if grade == "tradeoff" or (grade != "tie" and not rate["delta"]) else ""
    rates = f"{percent(rate['baseline'])} → {percent(rate['candidate'])}"
    return f"{grade.capitalize()}{doubt}: pass rate {rates}; {counts}.{grounds}"


def cautions(verdict: Verdict) -> Sequence[str]:
    said = []
    if failing := verdict["new_failures"]:
        said.append(f"{counted(failing, 'new row')} did not pass. Rows that the baseline lacks cannot regress.")
    if len(verdict["changed"]) > 1:
        said.append(f"More than one thing changed: {', '.join(verdict['changed'])}.")
    if left_out := len(verdict["unshared_scorers"]):
        said.append(f"Left out: {counted(left_out, 'scorer')} that only one side ran.")
    return said


def _figure(value: float | None, form: str) -> str:
    return "–" if value is None else form.format(value)
