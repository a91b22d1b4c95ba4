from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from tests.traces.sending import START
from traces.spans import Outline
from traces.summary import summarise, tree


def outline(number, parent=0, kind="other", tokens=None, cost=None, said="", agent=""):
    times = START + timedelta(seconds=number), START + timedelta(seconds=number + 1)
    ids = number, str(number), str(parent or "")
    return Outline(
        *ids, f"span {number}", kind, agent, "shop", "", "", *times, 0, tokens, None, tokens, cost, said, said, ""
    )


def spent(*spans):
    summary = summarise(spans)
    return tuple(summary[name] for name in ("tokens", "cost", "unmetered", "unpriced"))


CALLS = outline(3, 2, "llm", 10, 1.0), outline(4, 2, "llm", 20, 2.0)


def test_a_parent_that_repeats_its_children_adds_nothing():
    assert spent(outline(1, 0, "agent", 30, 3.0), outline(2, 1), *CALLS) == (30, 3.0, 0, 0)


def test_nor_does_it_while_the_span_between_them_is_missing():
    assert spent(outline(1, 0, "agent", 30, 3.0), *CALLS) == (30, 3.0, 0, 0)


def test_a_parent_stands_in_for_calls_that_are_not_traced():
    assert spent(outline(2, 0, "agent", 50, 5.0), *CALLS) == (50, 5.0, 0, 0)


def test_calls_keep_their_own_prices_under_a_parent_with_a_dearer_model():
    assert spent(outline(2, 0, "agent", 30, 9.0), *CALLS) == (30, 3.0, 0, 0)


def test_a_call_that_two_libraries_report_counts_once():
    call = CALLS[0]._replace(response_id="msg_1")
    again = call._replace(span_id="9", started_at=call.started_at + timedelta(milliseconds=1))
    later = CALLS[1]._replace(response_id="msg_1")
    assert spent(outline(2), call, again) == (10, 1.0, 0, 0)
    assert spent(outline(2), call, again, later) == (30, 3.0, 0, 0)
    assert spent(outline(2), call, again._replace(response_id="msg_2")) == (20, 2.0, 0, 0)


def test_a_call_without_usage_is_counted_as_missing():
    assert spent(outline(2), *CALLS, outline(5, 2, "llm"), outline(6, 2, "llm", 5)) == (35, 3.0, 1, 2)


def test_a_run_without_usage_has_none():
    assert spent(outline(1)) == (None, None, 0, 0)


def test_a_silent_root_takes_the_first_question_and_the_last_answer():
    kinds = {2: "embedding", 3: "llm", 4: "llm", 5: "tool"}
    summary = summarise([outline(1), *(outline(number, 1, kind, said="x") for number, kind in kinds.items())])
    assert (summary["input_span_id"], summary["output_span_id"], summary["agent"]) == (3, 4, "shop")


def test_the_outermost_agent_names_the_run():
    assert summarise([outline(1, 2, agent="helper"), outline(2, 3, agent="lead"), outline(3)])["agent"] == "lead"


@given(st.lists(st.tuples(st.integers(0, 9), st.none() | st.integers(0, 50)), min_size=1, max_size=8), st.randoms())
def test_any_spans_in_any_order_give_one_tree_and_one_summary(drawn, random):
    spans = [outline(number, parent, "llm", tokens, said="x") for number, (parent, tokens) in enumerate(drawn, 1)]
    shuffled = random.sample(spans, len(spans))
    assert sorted(node.span for node in tree(shuffled)) == spans
    assert summarise(shuffled) == summarise(spans)
    figures = [span.tokens or 0 for span in spans]
    assert max(figures) <= (summarise(spans)["tokens"] or 0) <= sum(figures)
