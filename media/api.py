from typing import Annotated, Any

from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from typing_extensions import TypedDict

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Sent, filled
from media.actions import upload
from media.references import SUFFIXES, Kind
from media.serving import serve

TYPES = tuple(SUFFIXES)


class NewMedia(serializers.Serializer[Any]):
    file = serializers.FileField()


class MediaJson(TypedDict):
    reference: str
    kind: Kind
    content_type: str
    digest: str
    size: int


class Uploads(Endpoint):
    parser_classes = [MultiPartParser]

    def post(self, request: Request, body: Body[NewMedia]) -> Created[MediaJson]:
        """Upload media.

        An audio file or an image. It is removed after a day unless something holds its `reference`.
        """
        held = upload(body.read()["file"], actor=self.actor)
        return filled(MediaJson, held, reference=str(held.reference), kind=held.reference.kind)


class Content(Endpoint):
    refusals = {416: "The range starts past the end of the file."}
    headers_read = {"GET": {"Range": "The part of the file to send."}}

    def get(
        self, request: Request, digest: str
    ) -> Annotated[HttpResponseBase, Sent(media=TYPES)] | Annotated[HttpResponseBase, Sent(206, media=TYPES)]:
        """Get media."""
        return serve(request, self.actor.project, digest)
