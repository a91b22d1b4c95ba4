import logging
import time
from collections.abc import Callable, Mapping
from datetime import UTC, tzinfo
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from django.conf import settings
from django.core.exceptions import DisallowedHost, ObjectDoesNotExist
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone

from evalsite.pages import health
from evalsite.pages.direction import without_overrides
from evalsite.pages.faults import refusal
from evalsite.server.logs import route_of

Handler = Callable[[HttpRequest], HttpResponse]

# What code raises when a record that one query found is gone by the next.
MISSING = (ObjectDoesNotExist, LookupError, StopIteration, ValueError, AttributeError)

logger = logging.getLogger("evalsite.requests")


def answer_health_checks(get_response: Handler) -> Handler:
    """Ahead of all else: a load balancer asks over plain HTTP, and by an address that is no allowed host."""

    def middleware(request: HttpRequest) -> HttpResponse:
        return health.health(request.path) if request.path in health.PATHS else get_response(request)

    return middleware


def log_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        began = time.monotonic()
        response = get_response(request)
        fields = {
            "method": request.method,
            "route": route_of(request),
            "status": response.status_code,
            "ms": round(1000 * (time.monotonic() - began)),
            "client": request.META.get("REMOTE_ADDR"),
        }
        logger.info("%s %s %d in %d ms from %s", *fields.values(), extra={"fields": fields})
        return response

    return middleware if logger.isEnabledFor(logging.INFO) else get_response


def explain_unknown_proxy(get_response: Handler) -> Handler:
    """Its requests look like plain HTTP, and would be sent on to HTTPS for ever."""

    def middleware(request: HttpRequest) -> HttpResponse:
        scheme = request.headers.get("X-Forwarded-Proto")
        if request.is_secure() or scheme == "http" or not (scheme or "X-Forwarded-For" in request.headers):
            return get_response(request)
        detail = (
            f"The proxy at {request.META['REMOTE_ADDR']} is not in EVALSITE_PROXIES."
            if scheme
            else "The proxy must send the header X-Forwarded-Proto."
        )
        return JsonResponse({"detail": detail}, status=400)

    return middleware if settings.SECURE_SSL_REDIRECT else get_response


def refuse_unusable_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            detail = "Evalsite does not know this host name. Its owner can set EVALSITE_URL or EVALSITE_ALLOWED_HOSTS."
            return refusal(request, 400, detail)
        if int(request.META.get("CONTENT_LENGTH") or 0) > settings.MAX_REQUEST_BYTES:
            return refusal(request, 413, f"A request may hold {settings.MAX_REQUEST_BYTES >> 20} MB.")
        if "%00" in request.get_full_path():
            return refusal(request, 400, "The address holds a NUL character.")
        return get_response(request)

    return middleware


class ReadAgain:
    """A read takes no locks, so a deletion can land between its queries. A true fault fails the second time too."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        view = request.resolver_match
        if not (view and request.method in ("GET", "HEAD") and isinstance(error, MISSING)):
            return None
        logger.warning("%s missed a record, and is read again", route_of(request), exc_info=error)
        response: HttpResponse = view.func(request, *view.args, **view.kwargs)
        return response


def keep_reading_order(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if not response.streaming and response.get("Content-Type", "").startswith("text/html"):
            response.content = without_overrides(response.text)
        return response

    return middleware


def use_browser_time_zone(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        with timezone.override(browser_time_zone(request.COOKIES)):
            return get_response(request)

    return middleware


def browser_time_zone(cookies: Mapping[str, str]) -> tzinfo:
    """The zone that static/js/page.js left in a cookie."""
    try:
        return ZoneInfo(unquote(cookies["evalsite_zone"]))
    except (KeyError, ValueError, OSError):
        return UTC
