from typing import Any, Literal, cast

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.roles import Role
from datasets.actions import rows
from datasets.actions.erasure import erase_row
from datasets.actions.labels import review
from datasets.api.datasets import DatasetEndpoint
from datasets.exporting import export
from datasets.files.writing import DATASET_FORMATS, format_named
from datasets.models import Row, Table
from datasets.models.row import Origin
from datasets.selection import SHOWS, Selection, positions_of
from evalsite.api.shapes import Body, Created, File, Page, Query
from evalsite.pages.downloads import download

MAX_AT_ONCE = 10_000


class Filter(serializers.Serializer[Any]):
    q = serializers.CharField(required=False, max_length=200)
    column = serializers.CharField(required=False, trim_whitespace=False)
    tag = serializers.CharField(required=False)
    show = serializers.ChoiceField([show for show in SHOWS if show], required=False)


class AtVersion(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None, allow_null=True, help_text="By default, the working version.")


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


class FileFormat(serializers.Serializer[Any]):
    format = serializers.ChoiceField(list(DATASET_FORMATS), default="jsonl")


class RowLabelJson(Origin):
    status: Literal["confirmed"]


class ProposalJson(Origin):
    status: Literal["proposed"]
    value: Any


class RowJson(TypedDict):
    """`revision` changes with every edit."""

    id: int
    revision: int
    inputs: dict[str, Any]
    expected: Any
    label: RowLabelJson | None
    proposal: ProposalJson | None
    tags: list[str]
    repaired: bool
    erased: bool


class PlacedRowJson(RowJson):
    position: int


class AddedRowsJson(TypedDict):
    ids: list[int]


class AffectedJson(TypedDict):
    rows: int


class Decision(Seen):
    confirm = serializers.BooleanField()
    expected = serializers.JSONField(required=False, source="corrected")


def row_json(row: Row, table: Table) -> RowJson:
    return {
        "id": row.scenario,
        "revision": row.pk,
        "inputs": table.by_name(row.values),
        "expected": row.expected,
        "label": row.origin and cast(RowLabelJson, {"status": "confirmed", **row.origin}),
        "proposal": row.proposal_origin
        and cast(ProposalJson, {"status": "proposed", "value": row.proposal, **row.proposal_origin}),
        "tags": row.tags,
        "repaired": row.repaired,
        "erased": row.erased_at is not None,
    }


class Rows(DatasetEndpoint):
    def get(
        self, request: Request, name: str, query: Query[Paging], at: Query[AtVersion], where: Query[Filter]
    ) -> Page[PlacedRowJson]:
        """List rows."""
        table, selection = self.dataset.at(at.read()["version"]), Selection(**where.read())
        found, start = selection.of(table), 0
        if cursor := query.read()["cursor"]:
            rank, start = map(int, cursor.split("_"))
            found = found.filter(rank__gte=rank)
        limit = self.limit
        shown = list(found[: limit + 1])
        positions = positions_of(table, shown) if selection else range(start, start + limit)
        results: list[PlacedRowJson] = [
            {**row_json(row, table), "position": place} for row, place in zip(shown[:limit], positions, strict=False)
        ]
        following = None
        if shown[limit:]:
            following = self.link("cursor", f"{shown[-1].rank}_{start + limit}")
        return {"results": results, "next": following}

    def post(self, request: Request, name: str, body: Body[NewRows]) -> Created[AddedRowsJson]:
        """Add rows."""
        changes = [rows.Change(**row) for row in body.read()["rows"]]
        return {"ids": [row.scenario for row in rows.add_rows(self.dataset, changes, actor=self.actor)]}


class OneRow(DatasetEndpoint):
    def get(self, request: Request, name: str, scenario: int, at: Query[AtVersion]) -> RowJson:
        """Get a row."""
        table = self.dataset.at(at.read()["version"])
        return row_json(table.row(scenario), table)

    def patch(self, request: Request, name: str, scenario: int, body: Body[RowChange], seen: Body[Seen]) -> RowJson:
        """Change a row."""
        dataset, change = self.dataset, rows.Change(**body.read())
        row = rows.edit_row(dataset, scenario, seen.read()["revision"], change, actor=self.actor)
        return row_json(row, dataset)

    def delete(self, request: Request, name: str, scenario: int) -> None:
        """Delete a row."""
        dataset = self.dataset
        rows.delete_rows(dataset, [dataset.row(scenario).pk], actor=self.actor)


class EditRows(DatasetEndpoint):
    def post(self, request: Request, name: str, body: Body[RowChange], chosen: Body[Chosen]) -> AffectedJson:
        """Change many rows."""
        change = rows.Change(**body.read())
        return {"rows": rows.edit_rows(self.dataset, chosen.read()["chosen"], change, actor=self.actor)}


class DeleteRows(DatasetEndpoint):
    def post(self, request: Request, name: str, body: Body[Chosen]) -> AffectedJson:
        """Delete many rows."""
        return {"rows": rows.delete_rows(self.dataset, body.read()["chosen"], actor=self.actor)}


class Review(DatasetEndpoint):
    writer = Role.GRADER

    def post(self, request: Request, name: str, scenario: int, body: Body[Decision]) -> RowJson:
        """Review a proposed label."""
        review(dataset := self.dataset, scenario, **body.read(), actor=self.actor)
        return row_json(dataset.row(scenario), dataset)


class Erase(DatasetEndpoint):
    writer = Role.ADMIN

    def post(self, request: Request, name: str, scenario: int) -> None:
        """Erase a row."""
        erase_row(self.dataset, scenario, actor=self.actor)


class Export(DatasetEndpoint):
    def get(
        self, request: Request, name: str, query: Query[FileFormat], at: Query[AtVersion], where: Query[Filter]
    ) -> File:
        """Export a dataset."""
        table, form = self.dataset.at(at.read()["version"]), format_named(query.read()["format"], DATASET_FORMATS)
        return download(str(table), form, export(self.dataset, table, Selection(**where.read()).of(table), form))
