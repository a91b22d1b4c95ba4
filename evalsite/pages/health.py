from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from jobs.models import Pump


def health(request: HttpRequest) -> JsonResponse:
    try:
        database, worker = True, Pump.objects.working().exists()
    except DatabaseError:
        database = worker = False
    return JsonResponse({"database": database, "worker": worker}, status=200 if worker else 503)
