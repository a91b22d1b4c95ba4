from typing import Any

from django.http import HttpResponseBase
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.roles import Role
from datasets.actions import rows
from datasets.actions.erasure import erase_row
from datasets.actions.labels import review
from datasets.api.datasets import DatasetEndpoint
from datasets.exporting import export
from datasets.files.writing import format_named
from datasets.models import Row, Table
from datasets.selection import SHOWS, Selection, positions_of
from evalsite.api.endpoint import Cursor
from evalsite.pages.downloads import download

MAX_AT_ONCE = 10_000


class Filter(serializers.Serializer[Any]):
    q = serializers.CharField(required=False, max_length=200)
    column = serializers.CharField(required=False, trim_whitespace=False)
    tag = serializers.CharField(required=False)
    show = serializers.ChoiceField([show for show in SHOWS if show], required=False)


class AtVersion(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None, allow_null=True)


class Paging(serializers.Serializer[Any]):
    cursor = serializers.RegexField(r"\A-?[0-9]{1,18}_[0-9]{1,9}\Z", default="")


class RowChange(serializers.Serializer[Any]):
    inputs = serializers.DictField(required=False)
    expected = serializers.JSONField(required=False, allow_null=True)
    weight = serializers.FloatField(required=False, min_value=0, max_value=1)
    tags = serializers.ListField(child=serializers.CharField(), required=False)
    add_tags = serializers.ListField(child=serializers.CharField(), required=False)
    remove_tags = serializers.ListField(child=serializers.CharField(), required=False)


class NewRows(serializers.Serializer[Any]):
    rows = serializers.ListField(child=RowChange(), min_length=1, max_length=MAX_AT_ONCE)


class Seen(serializers.Serializer[Any]):
    revision = serializers.IntegerField(min_value=1, max_value=2**62)


class Chosen(serializers.Serializer[Any]):
    revisions = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=2**62), required=False)
    where = Filter(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs) != 1:
            raise serializers.ValidationError("Give either `revisions` or `where`. An empty `where` is every row.")
        return {"chosen": attrs["revisions"] if "revisions" in attrs else Selection(**attrs["where"])}


class Decision(Seen):
    confirm = serializers.BooleanField()
    expected = serializers.JSONField(required=False, source="corrected")


def row_json(row: Row, table: Table) -> dict[str, Any]:
    return {
        "id": row.scenario,
        "revision": row.pk,
        "inputs": table.by_name(row.values),
        "expected": row.expected,
        "label": row.origin and {"status": "confirmed", **row.origin},
        "proposal": row.proposal_origin and {"status": "proposed", "value": row.proposal, **row.proposal_origin},
        "tags": row.tags,
        "repaired": row.repaired,
        "erased": row.erased_at is not None,
    }


class TableEndpoint(DatasetEndpoint):
    """Reads a version if the query names one, else the working version."""

    def table(self) -> Table:
        return self.dataset.at(self.read(AtVersion, self.request.query_params)["version"])

    def selection(self) -> Selection:
        return Selection(**self.read(Filter, self.request.query_params))


class Rows(TableEndpoint):
    def get(self, request: Request, name: str) -> Response:
        table, selection = self.table(), self.selection()
        found, start = selection.of(table), 0
        if cursor := self.read(Paging, request.query_params)["cursor"]:
            rank, start = map(int, cursor.split("_"))
            found = found.filter(rank__gte=rank)
        limit = Cursor().get_page_size(request) or 1
        shown = list(found[: limit + 1])
        positions = positions_of(table, shown) if selection else range(start, start + limit)
        results = [row_json(row, table) | {"position": at} for row, at in zip(shown[:limit], positions, strict=False)]
        following = None
        if shown[limit:]:
            following = replace_query_param(request.build_absolute_uri(), "cursor", f"{shown[-1].rank}_{start + limit}")
        return Response({"results": results, "next": following})

    def post(self, request: Request, name: str) -> Response:
        changes = [rows.Change(**row) for row in self.read(NewRows)["rows"]]
        return Response({"ids": [row.scenario for row in rows.add_rows(self.dataset, changes, actor=self.actor)]}, 201)


class OneRow(TableEndpoint):
    def get(self, request: Request, name: str, scenario: int) -> Response:
        table = self.table()
        return Response(row_json(table.row(scenario), table))

    def patch(self, request: Request, name: str, scenario: int) -> Response:
        dataset, change = self.dataset, rows.Change(**self.read(RowChange))
        row = rows.edit_row(dataset, scenario, self.read(Seen)["revision"], change, actor=self.actor)
        return Response(row_json(row, dataset))

    def delete(self, request: Request, name: str, scenario: int) -> Response:
        dataset = self.dataset
        rows.delete_rows(dataset, [dataset.row(scenario).pk], actor=self.actor)
        return Response(status=204)


class EditRows(DatasetEndpoint):
    def post(self, request: Request, name: str) -> Response:
        change = rows.Change(**self.read(RowChange))
        return Response({"rows": rows.edit_rows(self.dataset, self.read(Chosen)["chosen"], change, actor=self.actor)})


class DeleteRows(DatasetEndpoint):
    def post(self, request: Request, name: str) -> Response:
        return Response({"rows": rows.delete_rows(self.dataset, self.read(Chosen)["chosen"], actor=self.actor)})


class Review(DatasetEndpoint):
    writer = Role.GRADER

    def post(self, request: Request, name: str, scenario: int) -> Response:
        review(dataset := self.dataset, scenario, **self.read(Decision), actor=self.actor)
        return Response(row_json(dataset.row(scenario), dataset))


class Erase(DatasetEndpoint):
    writer = Role.ADMIN

    def post(self, request: Request, name: str, scenario: int) -> Response:
        erase_row(self.dataset, scenario, actor=self.actor)
        return Response(status=204)


class Export(TableEndpoint):
    def get(self, request: Request, name: str) -> HttpResponseBase:
        table, form = self.table(), format_named(request.query_params.get("format", "jsonl"))
        return download(str(table), form, export(self.dataset, table, self.selection().of(table), form))
