from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from typing_extensions import TypedDict

from datasets.actions.importing import import_file, preview
from datasets.actions.uploads import stage, start_import
from datasets.api.datasets import DatasetColumnJson, DatasetJson, columns_json, dataset_json
from datasets.examples import Options
from datasets.files.reading import check_size, read
from datasets.files.sheet import Sheet, names_in
from datasets.models import Upload
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Accepted, Body, Created, filled


class Names(serializers.CharField):
    def run_validation(self, *args: Any, **kwargs: Any) -> Any:
        return names_in(super().run_validation(*args, **kwargs))


class FileRequest(serializers.Serializer[Any]):
    file = serializers.FileField()
    name = serializers.CharField()
    expected = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    key = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    metadata = Names(required=False, allow_blank=True, help_text="Columns to keep from models, with commas between.")
    columns = Names(required=False, help_text="Names, with commas between, for a file with no header.")
    encoding = serializers.CharField(required=False, max_length=40)
    separator = serializers.RegexField(r'\A[^"\r\n]\Z', required=False, trim_whitespace=False)
    sheet = serializers.CharField(required=False, max_length=200, trim_whitespace=False)
    header_row = serializers.IntegerField(required=False, min_value=0)
    mode = serializers.ChoiceField(["append", "replace"], required=False)


class RowCounts(TypedDict):
    added: int
    changed: int
    removed: int
    unchanged: int


class ImportJson(DatasetJson, RowCounts):
    notes: list[str]


class ExampleJson(TypedDict):
    inputs: dict[str, Any]
    expected: Any


class ImportPreviewJson(RowCounts):
    format: str
    encoding: str
    separator: str
    header_row: int | None
    sheet: str | None
    notes: list[str]
    columns: list[DatasetColumnJson]
    expected: str | None
    key: str | None
    rows: list[ExampleJson]


class ImportProgressJson(TypedDict):
    id: UUID
    status: Upload.Status
    written: int
    total: int
    outcome: str
    dataset: UUID | None


class FileEndpoint(Endpoint):
    parser_classes = [MultiPartParser]

    def file(self, body: Body[FileRequest]) -> tuple[bytes, str, str, Options]:
        """The content, the file's name, the dataset's name and the options."""
        asked = body.read()
        file, name = asked.pop("file"), asked.pop("name")
        check_size(file.size)
        return file.read(), file.name, name, Options(**asked)


class Import(FileEndpoint):
    def post(self, request: Request, body: Body[FileRequest]) -> Created[ImportJson]:
        """Import a file."""
        done = import_file(*self.file(body), actor=self.actor)
        return filled(ImportJson, done, **dataset_json(done.dataset), **done.counts)


class Preview(FileEndpoint):
    def post(self, request: Request, body: Body[FileRequest]) -> ImportPreviewJson:
        """Preview an import."""
        content, filename, name, options = self.file(body)
        read(content, filename, options, sheet := Sheet())
        plan = preview(sheet, name, options, actor=self.actor)
        return filled(
            ImportPreviewJson,
            sheet,
            **plan.counts,
            sheet=sheet.name or None,
            columns=columns_json(plan.dataset.fields),
            expected=plan.examples.expected or None,
            key=plan.examples.key or None,
            rows=[{"inputs": row.values, "expected": row.expected} for row in plan.examples.rows[:10]],
        )


class Uploads(FileEndpoint):
    def post(self, request: Request, body: Body[FileRequest]) -> Accepted[ImportProgressJson]:
        """Start an import.

        As `Import`, but a large file is imported in the background.
        """
        content, filename, name, options = self.file(body)
        upload = stage(content, filename, name, actor=self.actor)
        start_import(upload, name, options, actor=self.actor)
        return _upload_json(upload)


class UploadDetail(Endpoint):
    def get(self, request: Request, pk: UUID) -> ImportProgressJson:
        """Get an import."""
        return _upload_json(get_object_or_404(Upload, project=self.actor.project, pk=pk))


def _upload_json(upload: Upload) -> ImportProgressJson:
    return filled(ImportProgressJson, upload, dataset=upload.dataset_id)
