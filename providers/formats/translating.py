"""Taking a request in OpenAI's chat shapes apart, for a format with other shapes. What will not fit is refused."""

from collections.abc import Callable, Iterable
from typing import Any

from providers.chat import Params
from providers.failures import Cause, RequestError
from providers.formats.reading import object_of, text_of

CHAT_ONLY = (
    *("seed", "presence_penalty", "frequency_penalty", "logit_bias", "logprobs", "prediction"),
    *("audio", "modalities", "web_search_options", "functions", "function_call"),
)


def cannot_take(what: str) -> RequestError:
    return RequestError(Cause.REQUEST, f"cannot be sent {what} through its API. Leave that out.")


def refuse(params: Params, names: Iterable[str]) -> None:
    if found := [f"“{name}”" for name in names if name in params]:
        raise cannot_take(" or ".join(found))


def pop_cap(params: Params) -> Any:
    return params.pop("max_completion_tokens", params.pop("max_tokens", None))


def nest(params: Params, under: str, name: str, value: Any) -> None:
    """Set one field of an object, beside those that the user gave it in the format's own words."""
    if value is not None:
        params[under] = object_of(params.get(under)) | {name: value}


def function_of(wrapper: Any, what: str) -> dict[str, Any]:
    """Of a tool, a call or a choice of tool."""
    function = object_of(object_of(wrapper).get("function"))
    if not isinstance(function.get("name"), str):
        raise cannot_take(f"anything but a function with a name in “{what}”")
    return function


def listed(value: Any, what: str) -> list[Any]:
    if not isinstance(value, list | None):
        raise cannot_take(f"anything but a list as “{what}”")
    return value or []


def content_of(message: dict[str, Any], image: Callable[[str, Any], dict[str, Any]]) -> str | list[dict[str, Any]]:
    """Its text, or its parts. `image` makes the format's part from an image's URL and level of detail."""
    for name in ("function_call",) if message.get("role") == "tool" else ("function_call", "name"):
        if message.get(name):
            raise cannot_take(f"a message with a “{name}”")
    if isinstance(content := message.get("content") or message.get("refusal") or "", str):
        return content
    parts = []
    for part in map(object_of, listed(content, "content")):
        if (kind := part.get("type")) == "image_url" and message.get("role") in ("user", "tool"):
            given = object_of(part.get("image_url"))
            parts.append(image(text_of(given.get("url")), given.get("detail") or "auto"))
        elif kind == "text":
            parts.append(part)
        else:
            raise cannot_take(f"a message with a part of type “{str(kind)[:40]}”")
    return parts


def tool_call(call_id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
