from typing import Literal
from uuid import UUID

from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from datasets.files.writing import DATASET_FORMATS, format_named
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, File, Query, filled
from evalsite.pages.downloads import download
from experiments.actions.rerun import column_of
from experiments.actions.saving import Saving, save_outputs
from experiments.api.shapes import AtRevision
from experiments.exporting import export
from experiments.grid import Filters
from experiments.lookup import find_revision
from experiments.spec import Label


class SavedOutputsJson(TypedDict):
    dataset: str
    version: int
    confirmed: int
    proposed: int
    kept: int
    edited: int


class ExportQuery(AtRevision):
    format: str = Field(default="jsonl", json_schema_extra={"enum": [*DATASET_FORMATS]})
    column: str = ""
    q: Label = ""
    show: Literal["", "passed", "failed", "errored", "unscored", "missing", "split", "regressed", "improved"] = ""
    sort: Literal["", "score", "-score", "latency", "-latency", "cost", "-cost"] = ""


class Export(Endpoint):
    def get(self, request: Request, pk: UUID, query: Query[ExportQuery]) -> File:
        """Export an experiment."""
        asked = query.read()
        revision, form = (
            find_revision(self.actor.project, pk, asked.revision),
            format_named(asked.format, DATASET_FORMATS),
        )
        filters = Filters(asked.show, column_of(revision, asked.column) if asked.column else None, asked.q, asked.sort)
        return download(revision.experiment.name, form, export(revision, filters, form))


class SaveOutputs(Endpoint):
    def post(self, request: Request, pk: UUID, query: Query[AtRevision], body: Body[Saving]) -> SavedOutputsJson:
        """Save outputs as Expected."""
        revision = find_revision(self.actor.project, pk, query.read().revision)
        dataset, counts = save_outputs(revision, body.raw, actor=self.actor)
        return filled(SavedOutputsJson, dataset, dataset=dataset.name, **counts)
