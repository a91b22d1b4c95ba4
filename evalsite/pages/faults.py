import logging
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.defaults import server_error

from jobs.outages import will_pass

logger = logging.getLogger(__name__)


def fault(request: HttpRequest) -> HttpResponse:
    """In place of Django's 500. While the database is away it is a 503, which clients and proxies try again."""
    error = sys.exception()
    if not will_pass(error):
        return server_error(request)
    logger.warning("A request could not use the database: %s", error)
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"detail": "The database is not available just now. Send this again."})
    else:
        response = server_error(request)
    response.status_code, response["Retry-After"] = 503, "1"
    return response
