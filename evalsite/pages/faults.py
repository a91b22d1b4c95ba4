import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.defaults import server_error

from jobs.outages import will_pass

HEADINGS = {400: "This request cannot be used", 413: "That is too large", 503: "Try again in a moment"}

logger = logging.getLogger(__name__)


def refusal(request: HttpRequest, status: int, cause: str) -> HttpResponse:
    """A page for a browser, and JSON for any other client. It needs neither a session nor the database."""
    if "text/html" in request.headers.get("Accept", "") or "HX-Request" in request.headers:
        page = render_to_string("error.html", {"heading": HEADINGS[status], "cause": cause})
        return HttpResponse(page, status=status)
    return JsonResponse({"detail": cause}, status=status)


def fault(request: HttpRequest) -> HttpResponse:
    """In place of Django's 500. While the database is away it is a 503, which clients and proxies try again."""
    error = sys.exception()
    if not will_pass(error):
        return server_error(request)
    logger.warning("A request could not use the database: %s", error)
    response = refusal(request, 503, "The database is not available just now. Send this again.")
    response["Retry-After"] = "1"
    return response
