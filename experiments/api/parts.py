from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from experiments.actions.parts import discard, put_part


class Upload(Endpoint):
    def delete(self, request: Request, upload: UUID) -> Response:
        discard(upload, actor=self.actor)
        return Response(status=204)


class Part(Endpoint):
    def put(self, request: Request, upload: UUID, start: int) -> Response:
        return Response({"start": start, "count": put_part(upload, start, request.data, actor=self.actor)})
