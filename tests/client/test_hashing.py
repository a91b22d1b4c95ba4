import runpy
from itertools import count

import pytest
from evalsite_client.hashing import code_hash

SOURCE = """
import functools
MOST = 5
PROMPT = "Be brief."
def size(text): return len(text)
def task(inputs): return PROMPT
@functools.cache
def brief(output): return size(output) < MOST
class Brief:
    def __call__(self, output): return brief(output)
short = lambda output: brief(output)
bound = functools.partial(brief)
instance = Brief()
one, two = lambda: 1, lambda: 2
"""


@pytest.fixture
def hashed(tmp_path):
    files = (tmp_path / f"scorers{number}.py" for number in count())

    def of(source, name):
        (file := next(files)).write_text(source)
        return code_hash(runpy.run_path(str(file))[name])

    return of


@pytest.mark.parametrize("name", ["brief", "short", "bound", "instance"])
@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("< MOST", "<= MOST", False),
        ("MOST = 5", "MOST = 50", False),
        ("len(text)", "len(text.split())", False),
        ("Be brief.", "Be kind.", True),
        ("import functools", "# Scorers\n\nimport functools, json", True),
        (
            "(output): return size(output)",
            "(\n  output: str,\n) -> bool:\n  'Is it short?'\n  return (size(output))",
            True,
        ),
    ],
)
def test_the_hash_changes_with_what_the_function_does(hashed, name, old, new, same):
    before, after = hashed(SOURCE, name), hashed(SOURCE.replace(old, new), name)
    assert (len(before), len(after), before == after) == (64, 64, same)


def test_code_that_cannot_be_told_has_no_hash(hashed):
    assert [hashed(SOURCE, "one"), code_hash(len), code_hash(eval("lambda: 1"))] == [None, None, None]
