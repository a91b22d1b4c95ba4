import asyncio

from evals.graph import Node, graph_of, read_check
from evals.interpreter import Program
from evals.results import Subject


def program(kind, threshold=0.7, mapping=None, **options):
    return Program(graph_of(Node("check", read_check(kind, options))), mapping or {}, threshold)


def run(program, output, expected=None, ask=None, **known):
    return asyncio.run(program.run(Subject(output, expected=expected, **known), ask))


def step(name, kind, routes=None, **options):
    return {"id": name, "name": name, "kind": kind, "options": options, "routes": routes or {}}


def ending(verdict, **options):
    return step(verdict, "verdict", verdict=verdict, **options)


def triage(provider="local", rubric="Is it polite?"):
    """A filter, Python, a judge and a person, in a row."""
    code = "def evaluate(output):\n    return len(output) < 40"
    return {
        "steps": [
            step("topic", "filter", {"yes": "short", "no": "skipped"}, conditions=[REFUNDS]),
            step("short", "python", {"pass": "tone", "fail": "fail"}, code=code),
            step("tone", "judge", {"yes": "pass", "no": "ask"}, provider=provider, model="m", rubric=rubric, **YES_NO),
            step("ask", "human", {"fine": "pass", "rude": "fail"}, choices=["fine", "rude"]),
            *map(ending, ["pass", "fail", "skipped"]),
        ]
    }


REFUNDS = {"field": "output", "op": "contains", "value": "refund"}
YES_NO = {"answer": "yes_no"}
