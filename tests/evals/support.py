import asyncio

from evals.graph import graph_of, read_check
from evals.interpreter import Program
from evals.results import Subject


def program(kind, threshold=0.7, mapping=None, **options):
    return Program(graph_of(read_check(kind, options)), mapping or {}, threshold)


def run(program, output, expected=None, ask=None, **known):
    return asyncio.run(program.run(Subject(output, expected=expected, **known), ask))
