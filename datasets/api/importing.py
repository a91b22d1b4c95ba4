from typing import Any

from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.actions.importing import import_file
from datasets.examples import Options
from datasets.files.reading import check_size
from datasets.files.sheet import names_in
from evalsite.api.endpoint import Endpoint


class Names(serializers.CharField):
    def run_validation(self, *args: Any, **kwargs: Any) -> Any:
        return names_in(super().run_validation(*args, **kwargs))


class FileRequest(serializers.Serializer[Any]):
    file = serializers.FileField()
    name = serializers.CharField()
    expected = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    key = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    metadata = Names(required=False, allow_blank=True)
    columns = Names(required=False)
    encoding = serializers.CharField(required=False, max_length=40)
    separator = serializers.RegexField(r'\A[^"\r\n]\Z', required=False, trim_whitespace=False)
    sheet = serializers.CharField(required=False, max_length=200, trim_whitespace=False)
    header_row = serializers.IntegerField(required=False, min_value=0)
    mode = serializers.ChoiceField(["append", "replace"], required=False)


class Import(Endpoint):
    parser_classes = [MultiPartParser]

    def post(self, request: Request) -> Response:
        asked = self.read(FileRequest)
        file, name = asked.pop("file"), asked.pop("name")
        check_size(file.size)
        done = import_file(file.read(), file.name, name, Options(**asked), actor=self.actor)
        dataset = done.dataset
        described = {"id": dataset.pk, "name": dataset.name, "version": dataset.version, "rows": dataset.row_count}
        return Response(described | done.counts | {"notes": done.notes}, status=201)
