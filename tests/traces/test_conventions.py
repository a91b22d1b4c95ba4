import json

import pytest

from traces.conventions.content import content_of
from traces.conventions.facts import MODEL, kind_of, label, usage_of

ARGUMENTS = '{"city": "Oslo"}'
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": ARGUMENTS}}
CALL_PART = {"type": "tool_call", "id": "c1", "name": "weather", "arguments": {"city": "Oslo"}}
GENAI_INPUT = [
    {"role": "user", "parts": [{"type": "text", "content": "Rain?"}]},
    {"role": "user", "parts": [{"type": "tool_call_response", "id": "c0", "response": "wet"}]},
]
GENAI = {
    "gen_ai.operation.name": "chat",
    "gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]',
    "gen_ai.input.messages": json.dumps(GENAI_INPUT),
    "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": [CALL_PART]}]),
    "gen_ai.tool.definitions": '[{"name": "weather"}]',
    "gen_ai.usage.input_tokens": 10,
    "gen_ai.usage.output_tokens": 5,
    "gen_ai.usage.cache_read.input_tokens": 4,
    "gen_ai.usage.cache_write.input_tokens": 3,
    "gen_ai.usage.reasoning.output_tokens": 2,
}
OPENINFERENCE = {
    "openinference.span.kind": "LLM",
    "input.value": '{"model": "m"}',
    "llm.input_messages.0.message.role": "system",
    "llm.input_messages.0.message.content": "Be brief.",
    "llm.input_messages.1.message.role": "user",
    "llm.input_messages.1.message.contents.0.message_content.text": "Rain?",
    "llm.input_messages.2.message.role": "tool",
    "llm.input_messages.2.message.content": "wet",
    "llm.input_messages.2.message.tool_call_id": "c0",
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.tool_calls.0.tool_call.id": "c1",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "weather",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": ARGUMENTS,
    "llm.tools.0.tool.json_schema": '{"name": "weather"}',
    "llm.token_count.prompt": 10,
    "llm.token_count.completion": 5,
    "llm.token_count.prompt_details.cache_read": 4,
    "llm.token_count.prompt_details.cache_write": 3,
    "llm.token_count.completion_details.reasoning": 2,
}
OPENLLMETRY = {
    "llm.request.type": "chat",
    "gen_ai.prompt.0.role": "system",
    "gen_ai.prompt.0.content": "Be brief.",
    "gen_ai.prompt.1.role": "user",
    "gen_ai.prompt.1.content": "Rain?",
    "gen_ai.prompt.2.role": "tool",
    "gen_ai.prompt.2.content": "wet",
    "gen_ai.prompt.2.tool_call_id": "c0",
    "gen_ai.completion.0.tool_calls.0.id": "c1",
    "gen_ai.completion.0.tool_calls.0.name": "weather",
    "gen_ai.completion.0.tool_calls.0.arguments": ARGUMENTS,
    "llm.request.functions.0.name": "weather",
    "gen_ai.usage.prompt_tokens": 10,
    "gen_ai.usage.completion_tokens": "5",
    "gen_ai.usage.cache_read_input_tokens": 4,
    "gen_ai.usage.cache_creation_input_tokens": 3,
    "llm.usage.reasoning_tokens": 2,
}


def content(attributes):
    return content_of(attributes, kind_of(attributes), "span")


@pytest.mark.parametrize(
    "attributes", [GENAI, GENAI | {"gen_ai.input.messages": GENAI_INPUT}, OPENINFERENCE, OPENLLMETRY]
)
def test_every_convention_tells_the_same_model_call(attributes):
    asked = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Rain?"},
        {"role": "tool", "content": "wet", "tool_call_id": "c0"},
    ]
    assert kind_of(attributes) == "llm"
    assert content(attributes) == (asked, None, [CALL], [{"name": "weather"}])
    assert usage_of(attributes) == (10, 5, 15, 4, 3, 2, None)


@pytest.mark.parametrize(
    "names",
    [
        ("gen_ai.operation.name", "gen_ai.tool.name", "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"),
        ("openinference.span.kind", "tool.name", "input.value", "output.value"),
        ("traceloop.span.kind", "traceloop.entity.name", "traceloop.entity.input", "traceloop.entity.output"),
    ],
)
def test_every_convention_tells_the_same_tool_call(names):
    kind = "execute_tool" if names[0].startswith("gen_ai") else "TOOL"
    attributes = dict(zip(names, [kind, "weather", ARGUMENTS, "wet"], strict=True))
    assert content(attributes) == ({"city": "Oslo"}, "wet", [CALL | {"id": ""}], None)


def test_the_tenth_message_follows_the_ninth():
    attributes = {f"gen_ai.prompt.{number}.content": number for number in sorted(map(str, range(12)))}
    assert [message["content"] for message in content(attributes).input] == [str(number) for number in range(12)]


def test_messages_that_a_limit_cut_short_stay_as_text():
    assert content({"gen_ai.output.messages": '[{"role": "assi'}).output == '[{"role": "assi'


def test_plain_text_that_looks_like_json_stays_as_typed():
    assert content({"input.value": "[1.10]", "input.mime_type": "text/plain"}).input == "[1.10]"


def test_a_retrieval_answers_with_its_documents():
    assert content({"retrieval.documents.0.document.content": "A fact."}).output == ["A fact."]


def test_absent_or_senseless_usage_is_unknown():
    assert set(usage_of({"gen_ai.usage.input_tokens": -1, "llm.token_count.completion": "many"})) == {None}


def turns(*messages, side="output"):
    """OpenInference's attributes for an assistant's messages, each given as its fields."""
    return {
        f"llm.{side}_messages.{index}.message.{name}": value
        for index, fields in enumerate(messages)
        for name, value in ({"role": "assistant"} | fields).items()
    }


def part(index, kind, text):
    return {f"contents.{index}.message_content.type": kind, f"contents.{index}.message_content.text": text}


def answering(*parts):
    return {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}])}


THOUGHT = part(0, "reasoning", "Clouds mean rain.")
CALLING = {"tool_calls.0.tool_call.id": "c1", "tool_calls.0.tool_call.function.name": "weather"}
SEARCH = [{"type": "server_tool_call", "name": "web_search"}, {"type": "server_tool_call_response"}]


@pytest.mark.parametrize(
    ("attributes", "answer"),
    [
        (turns(THOUGHT | part(1, "text", "Yes.")), "Yes."),  # Anthropic's Messages
        (turns(part(0, "text", "Yes.") | {"contents.1.message_content.type": "tool_use"} | CALLING), "Yes."),
        (turns(THOUGHT, part(0, "text", "Yes.")), "Yes."),  # the Responses API, with a message for each item
        (turns(THOUGHT, CALLING, CALLING), None),
        (turns(THOUGHT) | {"output.value": "{}"}, ""),
        (answering(*SEARCH, {"type": "text", "content": "Yes."}), "Yes."),
        (answering({"type": "refusal", "content": "No."}), "No."),
    ],
)
def test_an_answer_is_what_was_said_without_the_steps_towards_it(attributes, answer):
    assert content(attributes).output == answer


def test_earlier_reasoning_is_no_turn_of_the_input():
    attributes = turns(THOUGHT, {"content": "Yes."}, side="input")
    assert content(attributes).input == [{"role": "assistant", "content": "Yes."}]


def test_several_choices_are_all_kept():
    assert [one["content"] for one in content(turns({"content": "Yes."}, {"content": "No."})).output] == ["Yes.", "No."]


def test_a_completion_is_its_text_and_not_the_whole_reply():
    texts = {"llm.prompts.0.prompt.text": "Rain?", "llm.choices.0.completion.text": "[1.10]"}
    assert content(texts | {"input.value": '{"model": "m"}', "output.value": '{"id": "c"}'})[:2] == ("Rain?", "[1.10]")


def test_genai_images_get_openais_shape():
    linked = {"type": "uri", "modality": "image", "uri": "https://example.com/a.png"}
    inline = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": "AAAA"}
    urls = [one["image_url"]["url"] for one in content(answering(linked, inline)).output]
    assert urls == ["https://example.com/a.png", "data:image/png;base64,AAAA"]


@pytest.mark.parametrize(
    ("document", "output"), [({"id": "d", "content": "A fact."}, ["A fact."]), ({"id": "d"}, None)]
)
def test_a_genai_retrieval_has_its_query_and_the_texts_that_it_found(document, output):
    attributes = {"gen_ai.retrieval.query.text": "Rain?", "gen_ai.retrieval.documents": json.dumps([document])}
    assert content(attributes)[:2] == ("Rain?", output)


def test_a_decision_has_a_model_and_tokens():
    attributes = {"decision.model_name": "m", "decision.token_count.input": 10, "decision.token_count.output": 1}
    assert (label(attributes, *MODEL), usage_of(attributes).total) == ("m", 11)
