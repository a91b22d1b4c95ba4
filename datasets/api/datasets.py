from typing import Any

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from datasets.actions import columns
from datasets.actions.datasets import archive_dataset, create_dataset, rename_dataset
from datasets.models import Dataset
from evalsite.api.endpoint import Endpoint

ROLES = ["input", "metadata"]


def columns_json(fields: list[Any]) -> list[dict[str, str]]:
    return [{"name": field["name"], "role": field["role"]} for field in fields]


class DatasetSerializer(serializers.BaseSerializer[Dataset]):
    def to_representation(self, instance: Dataset) -> dict[str, Any]:
        return {
            "id": instance.pk,
            "name": instance.name,
            "version": instance.version,
            "changed": instance.changed,
            "rows": instance.row_count,
            "columns": columns_json(instance.fields),
            "key": instance.key_name or None,
            "archived": instance.archived_at is not None,
        }


class NewDataset(serializers.Serializer[Any]):
    name = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField(), min_length=1)


class DatasetChange(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    archived = serializers.BooleanField(required=False)


class NewColumn(serializers.Serializer[Any]):
    name = serializers.CharField()
    role = serializers.ChoiceField(ROLES, default="input")


class ColumnChange(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    role = serializers.ChoiceField(ROLES, required=False)


class DatasetEndpoint(Endpoint):
    @property
    def dataset(self) -> Dataset:
        return Dataset.find(self.actor.project, self.kwargs["name"])

    def reply(self, dataset: Dataset, status: int = 200) -> Response:
        return Response(DatasetSerializer(dataset).data, status=status)


class Datasets(DatasetEndpoint):
    def get(self, request: Request) -> Response:
        archived = request.query_params.get("archived") == "true"
        return self.page(
            self.actor.project.dataset_set.filter(archived_at__isnull=not archived), DatasetSerializer, "name"
        )

    def post(self, request: Request) -> Response:
        return self.reply(create_dataset(**self.read(NewDataset), actor=self.actor), 201)


class Detail(DatasetEndpoint):
    def get(self, request: Request, name: str) -> Response:
        return self.reply(self.dataset)

    @transaction.atomic
    def patch(self, request: Request, name: str) -> Response:
        dataset, asked = self.dataset, self.read(DatasetChange)
        if "name" in asked:
            rename_dataset(dataset, asked["name"], actor=self.actor)
        if "archived" in asked:
            archive_dataset(dataset, asked["archived"], actor=self.actor)
        return self.reply(dataset)


class Columns(DatasetEndpoint):
    def post(self, request: Request, name: str) -> Response:
        columns.add_column(dataset := self.dataset, **self.read(NewColumn), actor=self.actor)
        return self.reply(dataset, 201)


class Column(DatasetEndpoint):
    def patch(self, request: Request, name: str, column: str) -> Response:
        dataset = self.dataset
        asked: dict[str, Any] = {"name": column, "role": dataset.field(column)["role"]} | self.read(ColumnChange)
        columns.change_column(dataset, column, **asked, actor=self.actor)
        return self.reply(dataset)

    def delete(self, request: Request, name: str, column: str) -> Response:
        columns.remove_column(dataset := self.dataset, column, actor=self.actor)
        return self.reply(dataset)
