"""The request that a column makes for a row. It sees only the fields that it reads, so Expected cannot reach it."""

from typing import Any

from datasets.exporting import raw_request
from datasets.models import Table
from datasets.values import is_chat, user_turn
from experiments.models import Column
from prompts.templating import compile_messages
from providers.chat import Chat, Params

CONVERSATION = "messages"


def given_to(column: Column, table: Table, values: dict[str, Any]) -> dict[str, Any]:
    """The part of a row's values that make the column's messages, by name."""
    return table.by_name({key: values[key] for key in column.asks if key in values})


def chat_for(column: Column, table: Table, values: dict[str, Any]) -> Chat:
    given = given_to(column, table, values)
    if column.prompt_version:
        messages = compile_messages(column.prompt_version.messages, given)
    elif is_chat(given.get(CONVERSATION)) and len(given) == 1:
        messages = given[CONVERSATION]
    elif column.inputs:
        messages = [user_turn({name: given[name] for name in column.inputs}, named=True)]
    else:
        messages = [user_turn(given, named=False)]
    return Chat(column.model, messages, _with_row_params(column, table, values))


def _with_row_params(column: Column, table: Table, values: dict[str, Any]) -> Params:
    params: Params = column.params
    if keys := column.reads[len(column.asks) :]:
        joined = table.by_name({key: values[key] for key in keys if values.get(key) not in (None, "", [])}) | params
        if joined.get("tools"):  # OpenAI refuses parallel_tool_calls without tools
            return joined
    return params


def request_for(column: Column, table: Table, values: dict[str, Any]) -> dict[str, Any]:
    """The messages and tools behind an answer. For the user's own system, the row is all that is known of them."""
    if column.provider_id is None:
        return raw_request(table, values)
    chat = chat_for(column, table, values)
    return {"messages": chat.messages} | {name: chat.params[name] for name in ["tools"] if name in chat.params}
