"""What the property tests share. EVALSITE_FUZZ_EXAMPLES and EVALSITE_FUZZ_SEED make them longer, and different."""

import json
import os
from copy import deepcopy

import hypothesis
from hypothesis import strategies as st

from history.storable import storable

EXAMPLES = int(os.environ.get("EVALSITE_FUZZ_EXAMPLES", "0"))
TEXT = st.text(st.characters(codec="utf-8"), max_size=12)
ODD = st.sampled_from(["", "\x00", "\ud800", "{{", "9" * 400, 10**400, -1, 1e308, float("inf"), float("nan"), [[]], {}])


def given(*strategies):
    def decorate(test):
        test = hypothesis.given(*strategies)(test)
        test = hypothesis.settings(max_examples=EXAMPLES or 50, suppress_health_check=list(hypothesis.HealthCheck))(
            test
        )
        return hypothesis.seed(int(os.environ.get("EVALSITE_FUZZ_SEED", "0")))(test)

    return decorate


def values(leaves, keys=TEXT):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=6
    )


def damaged(sound):
    """A sound value, with a few of its parts dropped, or replaced by other parts or by odd values."""
    slots = list(_slots(sound))
    others = ODD | st.sampled_from([None, True, 0.5]) | st.sampled_from([holder[key] for holder, key in slots])

    def damage(changes):
        copied = list(_slots(value := deepcopy(sound)))
        for index, drop, other in changes:
            holder, key = copied[index]
            holder[key] = deepcopy(other)
            if drop and isinstance(holder, dict):
                del holder[key]
        return value

    change = st.tuples(st.integers(0, len(slots) - 1), st.sampled_from([False, False, False, True]), others)
    return st.lists(change, min_size=1, max_size=3).map(damage)


def _slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _slots(value[key])


def assert_storable(value):
    assert storable(value) == (json.loads(json.dumps(value)), False)
