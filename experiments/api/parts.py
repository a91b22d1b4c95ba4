from uuid import UUID

from rest_framework.request import Request
from typing_extensions import TypedDict

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body
from experiments.actions.parts import discard, put_part
from experiments.outputs import Output
from history.validating import Shape


class Outputs(Shape):
    outputs: list[Output] = []


class PartJson(TypedDict):
    start: int
    count: int


class Upload(Endpoint):
    def delete(self, request: Request, upload: UUID) -> None:
        """Discard an upload."""
        discard(upload, actor=self.actor)


class Part(Endpoint):
    def put(self, request: Request, upload: UUID, start: int, body: Body[Outputs]) -> PartJson:
        """Send a part of an upload."""
        return {"start": start, "count": put_part(upload, start, body.raw, actor=self.actor)}
