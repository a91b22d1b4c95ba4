import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from history.models import AuditEntry
from history.storable import MAX_DEPTH, storable

texts = st.text(st.sampled_from("a\x00\ud800\udfffé😀"))
values = st.recursive(
    texts | st.none() | st.booleans() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


def test_a_nul_is_replaced_and_flagged():
    assert storable({"q": "a\x00b"}) == ({"q": "a\ufffdb"}, True)
    assert storable({"q": "é😀"}) == ({"q": "é😀"}, False)


@given(values)
def test_the_result_is_utf8_without_nul_and_needs_no_second_pass(value):
    cleaned, _ = storable(value)
    assert b"\\u0000" not in json.dumps(cleaned, ensure_ascii=False).encode()
    assert storable(cleaned) == (cleaned, False)


@pytest.mark.parametrize(
    "value", [float("nan"), [float("inf")], json.loads("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1))]
)
def test_what_json_cannot_hold_is_refused(value):
    with pytest.raises(ValueError, match=r"NaN|nested"):
        storable(value)


def test_stored_json_keeps_the_order_of_its_keys(project):
    stored = AuditEntry.objects.create(project=project, details={"zebra": 1, "a": 2})
    stored.refresh_from_db()
    assert list(stored.details) == ["zebra", "a"]
