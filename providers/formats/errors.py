"""What an error's status and body mean. The formats' errors are so alike that one reading serves them all."""

import re
from typing import Any

from providers.failures import Cause, RequestError
from providers.formats.reading import count_of, first_of, object_of, objects_of, text_of

SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|billing_not_active|(spend|usage)_limit_(exceeded|reached)"
)
WRONG_KEY = re.compile(r"invalid_api_key|api key not valid|valid api key|incorrect api key", re.I)
MODERATED = re.compile(r"moderation|flagged|guardrail|content.?(filter|policy)", re.I)
NO_MODEL = re.compile(
    r"model_not_found|DeploymentNotFound|(unknown|invalid|no such|not a valid) model\b|^Server is pinned to"
    r"|^model: \S+ not_found_error"
    r"|\bmodel\S* (\S+ )?(is |was )?(not found|does not exist)",
    re.I,
)
OVER_BUDGET = ("You have reached your specified", "Your credit balance is too low")  # Anthropic gives these no code
DELAY = re.compile(r"([0-9]{1,9}(\.[0-9]{1,9})?)s")
# For an error that comes after a 200.
STATUSES = [
    (re.compile(r"overloaded"), 529),
    (re.compile(r"rate_limit"), 429),
    (re.compile(r"invalid_|policy|context_length_exceeded"), 400),
]


def is_error(body: dict[str, Any]) -> bool:
    return bool(body.get("error")) or "error" in (body.get("object"), body.get("type"))


def raise_if_error(status: int, body: Any, model: str) -> None:
    outer = object_of(first_of(body) or body)  # Gemini wraps an error in an array
    error = outer.get("error")
    if status < 300 and not is_error(outer):
        return
    fields = error if isinstance(error, dict) else outer
    detail = object_of(fields.get("details")).get("error_code")
    codes = " ".join(map(text_of, (fields.get("type"), fields.get("code"), detail)))
    if status < 300:  # once an answer has begun, the true status is in the body
        status = count_of(fields.get("code")) or next((meant for sign, meant in STATUSES if sign.search(codes)), 500)
    said = text_of(fields.get("message")) or text_of(error) or text_of(fields.get("detail")) or text_of(body)
    failure = _classify(status, codes, said, model)
    if failure.cause is Cause.THROTTLED:
        failure = _by_googles_details(failure, objects_of(fields.get("details")))
    if failure.cause is Cause.REQUEST and (param := text_of(fields.get("param"))) not in said:
        failure.quote = f"“{param}”: {said}"
    raise failure


def _by_googles_details(throttled: RequestError, details: list[dict[str, Any]]) -> RequestError:
    """Gemini sends no Retry-After. Its details say how long to wait, and whether the quota is a minute's or a day's."""
    for detail in details:
        if any("PerDay" in text_of(broken.get("quotaId")) for broken in objects_of(detail.get("violations"))):
            return RequestError(Cause.SETUP, "has no quota left for this model today. Check the account's limits.")
        if delay := DELAY.fullmatch(text_of(detail.get("retryDelay"))):
            throttled.wait = float(delay[1])
    return throttled


def _classify(status: int, codes: str, said: str, model: str) -> RequestError:
    """A failure of the set-up is told in our words alone where they suffice, so it reads the same in every cell."""
    clues = f"{said[:300]} {codes[:300]}"  # further on, a message may quote the request, which can hold any words
    if status == 402 or SPENT.search(codes) or said.startswith(OVER_BUDGET):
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
