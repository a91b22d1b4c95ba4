import pytest

from traces.models import MODELS
from traces.targets import targets

OWN_ID = {"span": "span_id", "run": "trace_id", "conversation": "conversation"}


def by_key(level, most_queries):
    ids = list(MODELS[level].objects.values_list("pk", flat=True))
    with most_queries(3):
        return {target.fields[OWN_ID[level]][-6:]: target for target in targets(level, ids).values()}


def test_a_span_comes_with_its_attributes_and_its_runs_agent(traffic, django_assert_max_num_queries):
    tool = by_key("span", django_assert_max_num_queries)["000003"]
    assert (tool.input, tool.output, tool.latency_ms) == ({"order": 1234}, "Oslo", 1000)
    assert (tool.fields["retries"], tool.fields["agent"], tool.fields["conversation"]) == (3, "support", "chat-1")


def test_a_run_comes_with_its_tool_calls_and_cost(traffic, django_assert_max_num_queries):
    runs = by_key("run", django_assert_max_num_queries)
    run = runs["000001"]
    assert (run.input, run.output, run.cost) == ("Where is my parcel?", "In Oslo.", pytest.approx(0.00021))
    assert [call["function"]["name"] for call in run.tool_calls] == ["track"]
    assert runs["000003"].cost is None


def test_a_conversation_comes_as_a_chat(traffic, django_assert_max_num_queries):
    chat = by_key("conversation", django_assert_max_num_queries)["chat-1"]
    assert [turn["content"] for turn in chat.input] == ["Where is my parcel?", "In Oslo.", "我要退款"]
    assert (chat.output, chat.latency_ms) == ("Refunds take a week.", 5000)
