from typing import Any, NotRequired, cast, get_args
from uuid import UUID

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from datasets.actions import columns
from datasets.actions.datasets import archive_dataset, create_dataset, rename_dataset
from datasets.models import Dataset
from datasets.models.dataset import ColumnRole
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, filled
from media.references import Kind

ROLES = get_args(ColumnRole)


class NewDataset(serializers.Serializer[Any]):
    name = serializers.CharField()
    columns = serializers.ListField(child=serializers.CharField(), min_length=1)


class DatasetChange(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    archived = serializers.BooleanField(required=False)


class NewColumn(serializers.Serializer[Any]):
    name = serializers.CharField()
    role = serializers.ChoiceField(ROLES, default="input")
    media = serializers.ChoiceField(get_args(Kind), required=False, allow_null=True)


class ColumnChange(serializers.Serializer[Any]):
    name = serializers.CharField(required=False)
    role = serializers.ChoiceField(ROLES, required=False)
    media = serializers.ChoiceField(get_args(Kind), required=False, allow_null=True)


class Shelf(serializers.Serializer[Any]):
    archived = serializers.BooleanField(default=False, help_text="The archived ones, in place of the others.")


class DatasetColumnJson(TypedDict):
    name: str
    role: ColumnRole
    media: NotRequired[Kind]


class DatasetJson(TypedDict):
    """`edited` is whether it differs from its latest version."""

    id: UUID
    name: str
    version: int
    edited: bool
    rows: int
    columns: list[DatasetColumnJson]
    key: str | None
    archived: bool


def columns_json(fields: list[Any]) -> list[DatasetColumnJson]:
    return [cast(DatasetColumnJson, {part: field[part] for part in field if part != "key"}) for field in fields]


def dataset_json(dataset: Dataset) -> DatasetJson:
    return filled(
        DatasetJson,
        dataset,
        edited=dataset.changed,
        rows=dataset.row_count,
        columns=columns_json(dataset.fields),
        key=dataset.key_name or None,
        archived=dataset.archived_at is not None,
    )


class DatasetEndpoint(Endpoint):
    @property
    def dataset(self) -> Dataset:
        return Dataset.find(self.actor.project, self.kwargs["name"])


class Datasets(DatasetEndpoint):
    def get(self, request: Request, query: Query[Shelf]) -> Page[DatasetJson]:
        """List datasets."""
        archived = query.read()["archived"]
        return self.paged(self.actor.project.dataset_set.filter(archived_at__isnull=not archived), dataset_json, "name")

    def post(self, request: Request, body: Body[NewDataset]) -> Created[DatasetJson]:
        """Create a dataset."""
        return dataset_json(create_dataset(**body.read(), actor=self.actor))


class Detail(DatasetEndpoint):
    def get(self, request: Request, name: str) -> DatasetJson:
        """Get a dataset."""
        return dataset_json(self.dataset)

    @transaction.atomic
    def patch(self, request: Request, name: str, body: Body[DatasetChange]) -> DatasetJson:
        """Change a dataset."""
        dataset, asked = self.dataset, body.read()
        if "name" in asked:
            rename_dataset(dataset, asked["name"], actor=self.actor)
        if "archived" in asked:
            archive_dataset(dataset, asked["archived"], actor=self.actor)
        return dataset_json(dataset)


class Columns(DatasetEndpoint):
    def post(self, request: Request, name: str, body: Body[NewColumn]) -> Created[DatasetJson]:
        """Add a column."""
        columns.add_column(dataset := self.dataset, **body.read(), actor=self.actor)
        return dataset_json(dataset)


class Column(DatasetEndpoint):
    @transaction.atomic
    def patch(self, request: Request, name: str, column: str, body: Body[ColumnChange]) -> DatasetJson:
        """Change a column."""
        dataset = self.dataset
        asked: dict[str, Any] = {"name": column, "role": dataset.field(column)["role"]} | body.read()
        if "media" in asked:
            columns.set_media(dataset, column, asked.pop("media"), actor=self.actor)
        columns.change_column(dataset, column, **asked, actor=self.actor)
        return dataset_json(dataset)

    def delete(self, request: Request, name: str, column: str) -> DatasetJson:
        """Remove a column."""
        columns.remove_column(dataset := self.dataset, column, actor=self.actor)
        return dataset_json(dataset)
