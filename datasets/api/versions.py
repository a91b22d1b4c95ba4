from datetime import datetime
from typing import Any, Literal

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from datasets.actions.versions import cut_version, describe_version, restore_version
from datasets.api.datasets import DatasetColumnJson, DatasetEndpoint, columns_json
from datasets.differences import Differences
from datasets.models import Snapshot
from evalsite.api.shapes import Body, Created, Page, Query, filled


class Description(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True)
    note = serializers.CharField(required=False, allow_blank=True)


class Pair(serializers.Serializer[Any]):
    before = serializers.IntegerField()
    after = serializers.IntegerField(default=None, allow_null=True)
    cursor = serializers.IntegerField(default=0, min_value=0)


class DatasetVersionJson(TypedDict):
    version: int
    name: str
    note: str
    rows: int
    columns: list[DatasetColumnJson]
    author: str
    created_at: datetime


class BeforeAndAfterJson(TypedDict):
    before: Any
    after: Any


class EditJson(BeforeAndAfterJson):
    name: str


class RowChangeJson(TypedDict):
    id: int
    change: Literal["added", "changed", "removed"]
    edits: list[EditJson]


class ChangeCountsJson(TypedDict):
    added: int
    changed: int
    removed: int


class DatasetChangesJson(Page[RowChangeJson]):
    counts: ChangeCountsJson
    columns: list[BeforeAndAfterJson]


def version_json(snapshot: Snapshot) -> DatasetVersionJson:
    return filled(
        DatasetVersionJson,
        snapshot,
        version=snapshot.number,
        rows=snapshot.row_count,
        columns=columns_json(snapshot.fields),
        author=snapshot.author_name,
    )


class Versions(DatasetEndpoint):
    def get(self, request: Request, name: str) -> Page[DatasetVersionJson]:
        """List dataset versions."""
        return self.paged(self.dataset.snapshots.all(), version_json, "-number")

    def post(self, request: Request, name: str, body: Body[Description]) -> Created[DatasetVersionJson]:
        """Cut a dataset version."""
        snapshot = cut_version(self.dataset, **body.read(), actor=self.actor)
        return version_json(snapshot)


class Version(DatasetEndpoint):
    def patch(self, request: Request, name: str, number: int, body: Body[Description]) -> DatasetVersionJson:
        """Describe a dataset version."""
        snapshot = self.dataset.snapshot(number)
        words = {"name": snapshot.name, "note": snapshot.note} | body.read()
        describe_version(snapshot, **words, actor=self.actor)
        return version_json(snapshot)


class Restore(DatasetEndpoint):
    def post(self, request: Request, name: str, number: int) -> Created[DatasetVersionJson]:
        """Restore a dataset version."""
        snapshot = restore_version(self.dataset.snapshot(number), actor=self.actor)
        return version_json(snapshot)


class Changes(DatasetEndpoint):
    def get(self, request: Request, name: str, query: Query[Pair]) -> DatasetChangesJson:
        """Compare dataset versions."""
        dataset, asked = self.dataset, query.read()
        differences = Differences(dataset.snapshot(asked["before"], "before"), dataset.at(asked["after"]))
        stop, counts = asked["cursor"] + self.limit, differences.counts()
        results: list[RowChangeJson] = [
            {"id": scenario, "change": kind, "edits": [filled(EditJson, edit) for edit in edits]}
            for scenario, kind, edits, _ in differences.rows(slice(asked["cursor"], stop))
        ]
        return {
            "counts": {"added": counts["added"], "changed": counts["changed"], "removed": counts["removed"]},
            "columns": [{"before": edit.before, "after": edit.after} for edit in differences.columns()],
            "results": results,
            "next": self.link("cursor", stop) if stop < len(differences) else None,
        }
