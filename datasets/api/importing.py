from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.actions.importing import import_file, preview
from datasets.actions.uploads import stage, start_import
from datasets.api.datasets import DatasetSerializer, columns_json
from datasets.examples import Options
from datasets.files.reading import check_size, read
from datasets.files.sheet import Sheet, names_in
from datasets.models import Upload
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


class FileEndpoint(Endpoint):
    parser_classes = [MultiPartParser]

    def file(self) -> tuple[bytes, str, str, Options]:
        """The content, the file's name, the dataset's name and the options."""
        asked = self.read(FileRequest)
        file, name = asked.pop("file"), asked.pop("name")
        check_size(file.size)
        return file.read(), file.name, name, Options(**asked)


class Import(FileEndpoint):
    def post(self, request: Request) -> Response:
        done = import_file(*self.file(), actor=self.actor)
        return Response(DatasetSerializer(done.dataset).data | done.counts | {"notes": done.notes}, status=201)


class Preview(FileEndpoint):
    def post(self, request: Request) -> Response:
        content, filename, name, options = self.file()
        read(content, filename, options, sheet := Sheet())
        plan = preview(sheet, name, options, actor=self.actor)
        understood = {name: getattr(sheet, name) for name in ("format", "encoding", "separator", "header_row", "notes")}
        return Response(
            understood
            | plan.counts
            | {
                "sheet": sheet.name or None,
                "columns": columns_json(plan.dataset.fields),
                "expected": plan.examples.expected or None,
                "key": plan.examples.key or None,
                "rows": [{"inputs": row.values, "expected": row.expected} for row in plan.examples.rows[:10]],
            }
        )


class Uploads(FileEndpoint):
    def post(self, request: Request) -> Response:
        """As `Import`, but a large file is imported in the background."""
        content, filename, name, options = self.file()
        upload = stage(content, filename, name, actor=self.actor)
        start_import(upload, name, options, actor=self.actor)
        return Response(_upload_json(upload), status=202)


class UploadDetail(Endpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(_upload_json(get_object_or_404(Upload, project=self.actor.project, pk=pk)))


def _upload_json(upload: Upload) -> dict[str, Any]:
    progress = {name: getattr(upload, name) for name in ("id", "status", "written", "total", "outcome")}
    return progress | {"dataset": upload.dataset_id}
