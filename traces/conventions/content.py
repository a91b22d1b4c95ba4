"""A span's input, output and tools. Messages and tool calls come out in OpenAI's shape, as everywhere in Evalsite."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from history.crowding import check_containers
from history.fields import as_text
from history.storable import storable
from prompts.templating import Message
from providers.attachments import image_part
from providers.formats.reading import objects_of
from traces.conventions import facts
from traces.conventions.facts import Attributes
from traces.spans import Kind

INPUT = ("input.value", "gen_ai.tool.call.arguments", "traceloop.entity.input", "gen_ai.prompt")
OUTPUT = ("output.value", "gen_ai.tool.call.result", "traceloop.entity.output", "gen_ai.completion")
# These go first: beside a completion's text, `input.value` and `output.value` hold the whole request and reply.
PROMPT, COMPLETION = "llm.prompts.0.prompt.text", "llm.choices.0.completion.text"
QUERY = "gen_ai.retrieval.query.text"
# Parts that are not what was said. They stay in the attributes.
ASIDES = ("reasoning", "compaction", "server_tool_call", "server_tool_call_response")
LISTS = (
    *("llm.input_messages.", "llm.output_messages.", "llm.tools.", "retrieval.documents."),
    *("gen_ai.prompt.", "gen_ai.completion.", "llm.request.functions."),
)


class Content(NamedTuple):
    input: Any
    output: Any
    tool_calls: list[dict[str, Any]] | None
    tools: list[Any] | None


def content_of(attributes: Attributes, kind: str, name: str) -> Content:
    flat = {key: value for key, value in attributes.items() if key.startswith(LISTS)}
    asked = [
        *_from_parts("system", _parsed(attributes.get("gen_ai.system_instructions"))),
        *(_genai(attributes, "input", "user") or _indexed(flat, "llm.input_messages.", "gen_ai.prompt.", "user")),
    ]
    answers = _genai(attributes, "output", "assistant") or _indexed(
        flat, "llm.output_messages.", "gen_ai.completion.", "assistant"
    )
    # The Responses API's reasoning comes as a turn of its own, of which nothing is left.
    asked = [turn for turn in asked if turn != {"role": "assistant", "content": None}]
    text = attributes.get(PROMPT) or attributes.get(QUERY)
    given = asked or text or _plain(attributes, INPUT, "input.mime_type")
    calls = [call for answer in answers for call in answer.get("tool_calls", ())]
    if answers:
        said = [answer for answer in answers if answer["content"]]
        silence = None if calls else ""
        output = said if said[1:] else said[0]["content"] if said else silence
    elif COMPLETION in attributes:
        output = attributes[COMPLETION]
    else:
        output = _documents(attributes, flat) or _plain(attributes, OUTPUT, "output.mime_type")
        if output is None and "gen_ai.output.messages" in attributes:  # recorded, and empty
            output = ""
    if kind == Kind.TOOL:
        calls = [_call(facts.label(attributes, *facts.TOOL_CALL), facts.label(attributes, *facts.TOOL) or name, given)]
    return Content(given, output, calls or None, _tools(attributes, flat) or None)


def _documents(attributes: Attributes, flat: Attributes) -> list[Any]:
    """Their texts. The GenAI convention asks only for ids and scores, which would be no context for a judge."""
    listed = objects_of(_parsed(attributes.get("gen_ai.retrieval.documents")))
    texts = [each["content"] for each in listed if "content" in each]
    return texts or [each.get("document.content") for each in _items(flat, "retrieval.documents.")]


def _plain(attributes: Attributes, names: tuple[str, ...], mime_type: str) -> Any:
    for name in names:
        if (value := attributes.get(name)) is not None:
            return value if attributes.get(mime_type) == "text/plain" else _parsed(value)
    return None


def _parsed(value: Any) -> Any:
    """Attributes carry structure as JSON text. What does not parse, as when a limit cut it short, stays text."""
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        try:
            check_containers(value)
            return storable(json.loads(value))[0]
        except (ValueError, RecursionError):
            pass
    return value


def _genai(attributes: Attributes, side: str, role: str) -> list[Message]:
    messages = _parsed(attributes.get(f"gen_ai.{side}.messages"))
    if not isinstance(messages, list):
        return list(_from_parts(role, messages))
    turns = (each if isinstance(each, dict) else {"content": each} for each in messages)
    return [
        message
        for turn in turns
        for message in _from_parts(as_text(turn.get("role") or role), turn.get("parts", turn.get("content")))
    ]


def _from_parts(role: str, parts: Any) -> Iterator[Message]:
    """One GenAI message. Each tool's response in it becomes a message of its own."""
    if parts is None:
        return
    content, calls = [], []
    for part in parts if isinstance(parts, list) else [parts]:
        match part:
            case {"type": "tool_call"}:
                calls.append(_call(part.get("id"), part.get("name"), part.get("arguments")))
            case {"type": "tool_call_response"}:
                response = part.get("response", part.get("result"))
                yield {"role": "tool", "content": as_text(response), "tool_call_id": part.get("id")}
            case {"type": "text" | "refusal", "content": text} | (str() as text):
                content.append({"type": "text", "text": as_text(text)})
            case {"type": "uri", "modality": "image", "uri": str(url)}:
                content.append(image_part(url))
            case {"type": "blob", "modality": "image", "mime_type": str(mime_type), "content": str(data)}:
                content.append(image_part(f"data:{mime_type};base64,{data}"))
            case {"type": kind} if kind in ASIDES:
                pass
            case _:
                content.append(part)
    if content or calls:
        yield _message(role, _joined(content), calls)


def _indexed(flat: Attributes, openinference: str, openllmetry: str, role: str) -> list[Message]:
    if not flat:
        return []
    messages = []
    for item in _items(flat, openinference) or _items(flat, openllmetry):
        fields = {key.removeprefix("message."): value for key, value in item.items()}
        calls = [
            _call(
                call.get("tool_call.id", call.get("id")),
                call.get("tool_call.function.name", call.get("name")),
                call.get("tool_call.function.arguments", call.get("arguments")),
            )
            for call in _items(fields, "tool_calls.")
        ]
        unsaid = (*ASIDES, "tool_use") if calls else ASIDES  # such a part repeats one of the calls
        parts = [_part(part) for part in _items(fields, "contents.") if part.get("message_content.type") not in unsaid]
        content = fields.get("content") or _joined(parts)
        message = _message(as_text(fields.get("role") or role), content, calls)
        messages.append(message | {key: fields[key] for key in ("tool_call_id", "name") if key in fields})
    return messages


def _part(part: Attributes) -> dict[str, Any]:
    if "message_content.text" in part:
        return {"type": "text", "text": as_text(part["message_content.text"])}
    if "message_content.image.image.url" in part:
        return image_part(part["message_content.image.image.url"])
    return {key.removeprefix("message_content."): value for key, value in part.items()}


def _joined(parts: list[Any]) -> Any:
    if all(isinstance(part, dict) and isinstance(part.get("text"), str) for part in parts):
        return "\n".join(part["text"] for part in parts) if parts else None
    return parts


def _message(role: str, content: Any, calls: list[dict[str, Any]]) -> Message:
    return {"role": role, "content": content} | ({"tool_calls": calls} if calls else {})


def _call(call_id: Any, name: Any, arguments: Any) -> dict[str, Any]:
    function = {"name": as_text(name or ""), "arguments": "" if arguments is None else as_text(arguments)}
    return {"id": as_text(call_id or ""), "type": "function", "function": function}


def _tools(attributes: Attributes, flat: Attributes) -> list[Any]:
    if isinstance(defined := _parsed(attributes.get("gen_ai.tool.definitions")), list):
        return defined
    return [_parsed(tool.get("tool.json_schema")) for tool in _items(flat, "llm.tools.")] or [
        {key: _parsed(value) for key, value in tool.items()} for tool in _items(flat, "llm.request.functions.")
    ]


def _items(flat: Attributes, prefix: str) -> list[Attributes]:
    """The list that keys like `prefix3.name` spell out, in the order of their numbers."""
    items: dict[int, Attributes] = {}
    for key, value in flat.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < 10:
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]
