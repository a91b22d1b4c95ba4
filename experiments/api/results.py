from typing import Literal
from uuid import UUID

from django.http import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.files.writing import format_named
from evalsite.api.endpoint import Endpoint
from evalsite.pages.downloads import download
from experiments.actions.rerun import column_of
from experiments.actions.saving import save_outputs
from experiments.exporting import export
from experiments.grid import Filters
from experiments.lookup import find_revision
from experiments.spec import Label, Shape


class ExportQuery(Shape):
    format: str = "jsonl"
    revision: str = ""
    column: str = ""
    q: Label = ""
    show: Literal["", "passed", "failed", "errored", "unscored", "missing", "split", "regressed", "improved"] = ""
    sort: Literal["", "score", "-score", "latency", "-latency", "cost", "-cost"] = ""


class Export(Endpoint):
    def get(self, request: Request, pk: UUID) -> HttpResponseBase:
        asked = ExportQuery.parse(request.query_params.dict())
        revision, form = find_revision(self.actor.project, pk, asked.revision), format_named(asked.format)
        filters = Filters(asked.show, column_of(revision, asked.column) if asked.column else None, asked.q, asked.sort)
        return download(revision.experiment.name, form, export(revision, filters, form))


class SaveOutputs(Endpoint):
    def post(self, request: Request, pk: UUID) -> Response:
        revision = find_revision(self.actor.project, pk, request.query_params.get("revision"))
        dataset, counts = save_outputs(revision, request.data, actor=self.actor)
        return Response({"dataset": dataset.name, "version": dataset.version, **counts})
