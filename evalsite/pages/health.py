"""/healthz is for the whole instance. /healthz/web is for a load balancer, which should not mind the workers."""

import logging

from django.db import Error, connection
from django.http import JsonResponse

from evalsite.server import instance
from evalsite.server.postgres import StartError
from jobs.models import Pump

PATHS = ("/healthz", "/healthz/web")

logger = logging.getLogger(__name__)


def health(path: str) -> JsonResponse:
    try:
        instance.require_same_version()
        state = {"database": True, "worker": Pump.objects.working().exists()}
    except StartError as error:
        logger.error("%s", str(error))
        return JsonResponse({"detail": str(error)}, status=503)
    except Error:
        connection.close()
        state = {"database": False, "worker": False}
    return JsonResponse(state, status=200 if state["worker" if path == "/healthz" else "database"] else 503)
