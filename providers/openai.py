"""The wire format of OpenAI's chat completions, as OpenAI and the servers that imitate it speak it."""

import re
from typing import Any

import httpx

from providers.chat import Chat, Reply
from providers.failures import Cause, RequestError

CHAT_PATH = "/chat/completions"
MODELS_PATH = "/models"

OLLAMA_PORT = 11434
SPENT = re.compile(r"insufficient_quota|credit_balance_exhausted|billing_not_active|(spend|usage)_limit_exceeded")
WRONG_KEY = re.compile(r"invalid_api_key|api key not valid|valid api key|incorrect api key", re.I)
MODERATED = re.compile(r"moderation|flagged|guardrail|content.?(filter|policy)", re.I)
NO_MODEL = re.compile(
    r"model_not_found|DeploymentNotFound|(unknown|invalid|no such|not a valid) model\b|^Server is pinned to"
    r"|\bmodel\S* (\S+ )?(is |was )?(not found|does not exist)",
    re.I,
)


def headers(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def write_chat(chat: Chat, url: httpx.URL) -> dict[str, Any]:
    params = chat.set_params
    # OpenAI's reasoning models refuse the older name of the cap, and Ollama ignores the newer without a word.
    if "max_tokens" in params and url.host == "api.openai.com":
        params.setdefault("max_completion_tokens", params.pop("max_tokens"))
    elif "max_completion_tokens" in params and url.port == OLLAMA_PORT:
        params.setdefault("max_tokens", params.pop("max_completion_tokens"))
    return {"model": chat.model, "messages": chat.messages, **params}


def read_reply(status: int, body: Any, model: str) -> Reply:
    choice = object_of(first_of(object_of(body).get("choices")))
    _raise_if_error(status, choice if choice.get("error") else body, model)
    message = choice.get("message")
    if choice.get("finish_reason") == "error":
        raise RequestError(Cause.FAULT, "failed while it was answering.")
    if not isinstance(message, dict):
        raise RequestError(Cause.FAULT, "sent something other than a chat completion. Check its URL.")
    text, refusal = text_of(message.get("content")), text_of(message.get("refusal"))
    calls = message.get("tool_calls")
    usage = object_of(body.get("usage"))
    read, written, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
    if read is not None and total is not None and total - read > (written or 0):
        written = total - read  # Gemini bills its thinking, yet counts it only in the total
    cost = usage.get("cost")
    return Reply(
        text=text or refusal,
        tool_calls=[call for call in calls if isinstance(call, dict)] or None if isinstance(calls, list) else None,
        finish_reason="refusal" if refusal else text_of(choice.get("finish_reason"))[:20],
        reasoning=text_of(message.get("reasoning_content") or message.get("reasoning")),
        input_tokens=read,
        output_tokens=written,
        cached_tokens=_count(object_of(usage.get("prompt_tokens_details")).get("cached_tokens")),
        cost=float(cost) if isinstance(cost, int | float) and 0 <= cost < 1e6 else None,
    )


def read_models(status: int, body: Any) -> list[str]:
    _raise_if_error(status, body, model="")
    listed = body.get("data") if isinstance(body, dict) else body
    if not isinstance(listed, list):
        raise RequestError(Cause.FAULT, "sent something other than a list of models. Check its URL.")
    return [name for entry in listed if (name := text_of(object_of(entry).get("id")))]


def _raise_if_error(status: int, body: Any, model: str) -> None:
    outer = object_of(first_of(body) or body)  # Gemini wraps an error in an array
    error = outer.get("error")
    if status < 300 and not error and outer.get("object") != "error":
        return
    fields = error if isinstance(error, dict) else outer
    if status < 300:  # once OpenRouter has begun to answer, the true status is in the body
        status = _count(fields.get("code")) or 500
    said = text_of(fields.get("message")) or text_of(error) or text_of(fields.get("detail")) or text_of(body)
    raise _classify(status, f"{text_of(fields.get('type'))} {text_of(fields.get('code'))}", said, model)


def _classify(status: int, codes: str, said: str, model: str) -> RequestError:
    """A failure of the set-up is told in our words alone where they suffice, so it reads the same in every cell."""
    clues = f"{said[:300]} {codes[:300]}"  # further on, a message may quote the request, which can hold any words
    if status == 402 or SPENT.search(codes):
        return RequestError(Cause.SETUP, "has no quota or credit left. Check the account's billing and limits.")
    if status == 401 or (status in (400, 403) and WRONG_KEY.search(clues)):
        return RequestError(Cause.SETUP, f"refused the API key (HTTP {status}). An admin can set it under Providers.")
    if model and status in (400, 403, 404, 422) and NO_MODEL.search(clues):
        return RequestError(Cause.SETUP, f"has no model “{model}”. Check the name against its list under Providers.")
    if 300 <= status < 400:
        return RequestError(Cause.SETUP, f"redirects elsewhere (HTTP {status}), which is not followed. Check its URL.")
    if status == 403 and not MODERATED.search(clues):
        return RequestError(Cause.DENIED, "denied access (HTTP 403). Check what its API key may do.", said)
    if status in (404, 405):
        advice = "Check its URL, which usually ends in /v1" + (f", and the model's name, “{model}”." if model else ".")
        return RequestError(Cause.DENIED, f"answered HTTP {status}. {advice}", said)
    if status == 429 and not said.startswith("Request too large"):  # for the rate limit, however long we wait
        return RequestError(Cause.THROTTLED, "is limiting the rate of requests.", said)
    if status in (502, 503, 504, 529):
        return RequestError(Cause.UNAVAILABLE, f"is unavailable (HTTP {status}).", said)
    if (status in (408, 409) or status >= 500) and "exceed_context_size_error" not in clues:
        return RequestError(Cause.FAULT, f"failed with HTTP {status}.", said)
    return RequestError(Cause.REQUEST, f"refused the request (HTTP {status}).", said)


def object_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def first_of(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None


def text_of(value: Any) -> str:
    if isinstance(value, list):
        return "".join(text for part in value if isinstance(text := object_of(part).get("text"), str))
    return value if isinstance(value, str) else ""


def _count(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and 0 <= value < 10**9 else None
