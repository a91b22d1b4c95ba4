"""The built-in checks. Each class is the one definition of its options, for the API, the forms and the interpreter."""

from evals.checks.base import Check
from evals.checks.figures import Cost, Latency, Reported
from evals.checks.judge import Judge
from evals.checks.number import Number
from evals.checks.python import Python
from evals.checks.structure import JsonSchema, JsonValid
from evals.checks.text import Contains, ExactMatch, Regex

__all__ = ["CHECKS", "Check"]

CHECKS: dict[str, type[Check]] = {
    check.kind: check
    for check in (ExactMatch, Contains, Number, Regex, JsonValid, JsonSchema, Judge, Python, Latency, Cost, Reported)
}
