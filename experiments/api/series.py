from rest_framework.request import Request
from rest_framework.response import Response

from datasets.models import Dataset
from evalsite.api.endpoint import Cursor, Endpoint
from experiments.comparison.series import points, series_of


class Series(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        cursor = Cursor()
        cursor.ordering = "-number"
        runs = cursor.paginate_queryset(series_of(Dataset.find(self.actor.project, name)), request) or []
        return Response({"results": [point.as_json() for point in points(runs)], "next": cursor.get_next_link()})
