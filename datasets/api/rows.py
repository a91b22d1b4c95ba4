from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from datasets.models import Dataset, Row, Table
from evalsite.api.endpoint import Cursor, Endpoint


class RowsQuery(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None, allow_null=True)
    cursor = serializers.RegexField(r"\A-?[0-9]{1,18}_[0-9]{1,9}\Z", default="")


def described(row: Row, table: Table) -> dict[str, Any]:
    return {"id": row.scenario, "inputs": table.by_name(row.values), "expected": row.expected}


class Rows(Endpoint):
    def get(self, request: Request, name: str) -> Response:
        asked = self.read(RowsQuery, request.query_params)
        table = Dataset.find(self.actor.project, name).at(asked["version"])
        rows, start = table.rows, 0
        if asked["cursor"]:
            rank, start = map(int, asked["cursor"].split("_"))
            rows = rows.filter(rank__gte=rank)
        limit = Cursor().get_page_size(request) or 1
        shown = list(rows[: limit + 1])
        results = [described(row, table) | {"position": at} for at, row in enumerate(shown[:limit], start)]
        following = None
        if shown[limit:]:
            following = replace_query_param(request.build_absolute_uri(), "cursor", f"{shown[-1].rank}_{start + limit}")
        return Response({"results": results, "next": following})
