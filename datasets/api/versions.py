from collections import Counter
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from datasets.actions.versions import cut_version, describe_version, restore_version
from datasets.api.datasets import DatasetEndpoint, columns_json
from datasets.differences import Differences
from datasets.models import Snapshot
from evalsite.api.endpoint import Cursor


class SnapshotSerializer(serializers.BaseSerializer[Snapshot]):
    def to_representation(self, instance: Snapshot) -> dict[str, Any]:
        return {
            "version": instance.number,
            "name": instance.name,
            "note": instance.note,
            "rows": instance.row_count,
            "columns": columns_json(instance.fields),
            "author": instance.author_name,
            "created_at": instance.created_at,
        }


class Description(serializers.Serializer[Any]):
    name = serializers.CharField(required=False, allow_blank=True)
    note = serializers.CharField(required=False, allow_blank=True)


class Pair(serializers.Serializer[Any]):
    old = serializers.IntegerField()
    new = serializers.IntegerField(default=None, allow_null=True)
    cursor = serializers.IntegerField(default=0, min_value=0)


class Versions(DatasetEndpoint):
    def get(self, request: Request, name: str) -> Response:
        return self.page(self.dataset.snapshots.all(), SnapshotSerializer, "-number")

    def post(self, request: Request, name: str) -> Response:
        snapshot = cut_version(self.dataset, **self.read(Description), actor=self.actor)
        return Response(SnapshotSerializer(snapshot).data, status=201)


class Version(DatasetEndpoint):
    def patch(self, request: Request, name: str, number: int) -> Response:
        snapshot = self.dataset.snapshot(number)
        words = {"name": snapshot.name, "note": snapshot.note} | self.read(Description)
        describe_version(snapshot, **words, actor=self.actor)
        return Response(SnapshotSerializer(snapshot).data)


class Restore(DatasetEndpoint):
    def post(self, request: Request, name: str, number: int) -> Response:
        snapshot = restore_version(self.dataset.snapshot(number), actor=self.actor)
        return Response(SnapshotSerializer(snapshot).data, status=201)


class Changes(DatasetEndpoint):
    def get(self, request: Request, name: str) -> Response:
        dataset, asked = self.dataset, self.read(Pair, request.query_params)
        differences = Differences(dataset.snapshot(asked["old"], "old"), dataset.at(asked["new"]))
        changes, stop = differences.rows(), asked["cursor"] + (Cursor().get_page_size(request) or 1)
        results = [
            {"id": scenario, "change": kind, "edits": [edit._asdict() for edit in edits]}
            for scenario, kind, edits in changes[asked["cursor"] : stop]
        ]
        return Response(
            {
                "counts": {"added": 0, "changed": 0, "removed": 0} | Counter(change.kind for change in changes),
                "columns": [{"before": edit.before, "after": edit.after} for edit in differences.columns()],
                "results": results,
                "next": replace_query_param(request.build_absolute_uri(), "cursor", stop) if changes[stop:] else None,
            }
        )
