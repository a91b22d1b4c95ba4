"""A gate as JUnit XML: a suite for each column, and a test for each check."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalsite_client.cli import tables
from evalsite_client.gating import Check, Gate, Outcome
from evalsite_client.text import printable


def report(gate: Gate) -> bytes:
    run, suites = gate.experiment, []
    for place, column in enumerate(run["columns"]):
        evidence = {Outcome.ERRORS: _listed(tables.errors(run))}
        if gate.verdicts:
            evidence[Outcome.REGRESSION] = _listed(tables.regressions(gate.verdicts[place], 300))
        checks = [check for check in gate.checks if check.column == column["label"]]
        cases = [(check, [run["url"], *evidence.get(check.outcome, [])]) for check in checks]
        suites.append(_suite(f"{run['dataset']}: {column['label']}", cases))
    return _document(suites)


def no_baseline(dataset: str, reason: str) -> bytes:
    return _document([_suite(dataset, [(Check("", "Baseline", Outcome.NO_BASELINE, reason), [])])])


def _suite(name: str, cases: Sequence[tuple[Check, list[str]]]) -> Element:
    name, failures = printable(name), sum(not check.passed for check, _ in cases)
    suite = Element("testsuite", name=name, tests=str(len(cases)), failures=str(failures), errors="0")
    for check, evidence in cases:
        case = SubElement(suite, "testcase", classname=name, name=printable(check.name), time="0")
        if not check.passed:
            failure = SubElement(case, "failure", message=printable(check.detail), type=check.outcome.name.lower())
            failure.text = "\n\n".join([printable(check.detail), *evidence])
    return suite


def _document(suites: list[Element]) -> bytes:
    root = Element("testsuites")
    root.extend(suites)
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _listed(table: tables.Table) -> list[str]:
    headings, *lines = table
    return ["\n".join(f"{name}: {cell}" for name, cell in zip(headings, line, strict=True)) for line in lines]
