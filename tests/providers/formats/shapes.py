"""Replies as each API gives them."""

from providers.actions import update_provider

SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
TOOL = {"type": "function", "function": {"name": "weather", "description": "Today's.", "parameters": SCHEMA}}
CALL = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Åre"}'}}
TOOL_USE = {"type": "tool_use", "id": "c1", "name": "weather", "input": {"city": "Åre"}}
FUNCTION_CALL = {"type": "function_call", "call_id": "c1", **CALL["function"]}
USAGE = {"input_tokens": 40, "output_tokens": 8}


def speaking(kind, provider, admin, **settings):
    return update_provider(provider, kind=kind, actor=admin.actor, **settings)


def text(words):
    return {"type": "text", "text": words}


def message(*blocks, **fields):
    return {"type": "message", "content": list(blocks), "stop_reason": "end_turn", "usage": USAGE} | fields


def said(words):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": words}]}


def response(*items, **fields):
    return {"object": "response", "status": "completed", "error": None, "output": list(items), "usage": USAGE} | fields
