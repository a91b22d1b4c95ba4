from uuid import UUID

from django.core.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from experiments.comparison.standings import Standings
from experiments.lookup import find_revision


class Ranking(Endpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        asked = request.query_params
        standings = Standings(find_revision(self.actor.project, pk, asked.get("revision")), asked)
        if unknown := asked.keys() - standings.weights.keys() - {"revision"}:
            raise ValidationError(dict.fromkeys(unknown, f"The weights are: {', '.join(standings.weights)}."))
        return Response(standings.as_json())
