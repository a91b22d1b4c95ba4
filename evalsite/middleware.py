from collections.abc import Callable, Mapping
from datetime import UTC, tzinfo
from urllib.parse import unquote
from zoneinfo import ZoneInfo

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone

Handler = Callable[[HttpRequest], HttpResponse]


def refuse_unusable_requests(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if int(request.META.get("CONTENT_LENGTH") or 0) > settings.MAX_REQUEST_BYTES:
            return JsonResponse({"detail": f"A request may hold {settings.MAX_REQUEST_BYTES >> 20} MB."}, status=413)
        if "%00" in request.get_full_path():
            return JsonResponse({"detail": "The address holds a NUL character."}, status=400)
        return get_response(request)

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
