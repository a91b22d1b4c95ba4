import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.defaults import server_error
from psycopg.errors import ForeignKeyViolation

from jobs.outages import will_pass
from media import store

HEADINGS = {
    400: "This request cannot be used",
    409: "That was changed meanwhile",
    413: "That is too large",
    503: "Try again in a moment",
}

logger = logging.getLogger(__name__)


def refusal(request: HttpRequest, status: int, cause: str) -> HttpResponse:
    """A page for a browser, and JSON for any other client. It needs neither a session nor the database."""
    if "text/html" in request.headers.get("Accept", "") or "HX-Request" in request.headers:
        page = render_to_string("error.html", {"heading": HEADINGS[status], "cause": cause})
        return HttpResponse(page, status=status)
    return JsonResponse({"detail": cause}, status=status)


def fault(request: HttpRequest) -> HttpResponse:
    """In place of Django's 500, for what is not the fault of the request or of our code."""
    error = sys.exception()
    if will_pass(error):
        return _unavailable(request, "database", error)
    if isinstance(error, store.failures()):
        return _unavailable(request, "media storage", error)
    if error and isinstance(error.__cause__, ForeignKeyViolation):
        logger.warning("A write lost a race with a deletion", exc_info=error)
        return refusal(request, 409, "Something that this needs was changed or deleted meanwhile. Look, and try again.")
    return server_error(request)


def _unavailable(request: HttpRequest, part: str, error: BaseException | None) -> HttpResponse:
    """A 503, which clients and proxies try again."""
    logger.warning("A request could not use the %s: %s", part, error)
    response = refusal(request, 503, f"The {part} is not available just now. Send this again.")
    response["Retry-After"] = "1"
    return response
