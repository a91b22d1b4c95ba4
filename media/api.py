from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from media.actions import upload
from media.models import MediaFile
from media.serving import serve


class NewMedia(serializers.Serializer[Any]):
    file = serializers.FileField()


class MediaSerializer(serializers.Serializer[MediaFile]):
    reference = serializers.CharField(help_text="What a cell holds.")
    kind = serializers.CharField(source="reference.kind", help_text="audio or image")
    content_type = serializers.CharField()
    digest = serializers.CharField(help_text="The SHA-256 of the content.")
    size = serializers.IntegerField()


class Uploads(Endpoint):
    parser_classes = [MultiPartParser]

    def post(self, request: Request) -> Response:
        """Store an audio file or an image. It is removed after a day unless something refers to it."""
        return Response(MediaSerializer(upload(self.read(NewMedia)["file"], actor=self.actor)).data, status=201)


class File(Endpoint):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # a player accepts no JSON

    def get(self, request: Request, digest: str) -> HttpResponse:
        """The bytes of a stored file, or those that a Range header asks for."""
        return serve(request, self.actor.project, digest)
