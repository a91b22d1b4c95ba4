from uuid import UUID

from django.db.models import Q
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.roles import Role
from evalsite.api.endpoint import Cursor, Endpoint
from experiments.actions.comments import comment
from experiments.actions.rerun import column_of
from experiments.api.shapes import cell_json, comment_json, request_json
from experiments.grading import CellStatus
from experiments.lookup import find_cell, find_revision, request_behind
from experiments.models import Cell
from experiments.spec import Shape


class CellQuery(Shape):
    column: str = ""
    status: CellStatus | None = None
    revision: str = ""
    limit: int = Field(default=Cursor.page_size, ge=1)
    cursor: str = Field(default="0.0.0", pattern=r"^[0-9]{1,4}\.[0-9]{1,9}\.[0-9]{1,4}$")


class Cells(Endpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        """Column by column, in row order. The cursor is the place of the next cell, so the last page costs no more."""
        query = CellQuery.parse(request.query_params.dict())
        revision = find_revision(self.actor.project, pk, query.revision)
        limit = min(query.limit, Cursor.max_page_size)
        place, position, repetition = map(int, query.cursor.split("."))
        found: list[Cell] = []
        for column in [column_of(revision, query.column)] if query.column else revision.columns:
            if column.place < place or len(found) > limit:
                continue
            cells = revision.cells(column).filter(Q(status=query.status) if query.status else Q())
            if column.place == place:
                cells = cells.filter(position__gte=position).exclude(position=position, repetition__lt=repetition)
            found += cells.order_by("position", "repetition")[: limit + 1 - len(found)]
        following = None
        if len(found) > limit:
            cell = found.pop()
            cursor = f"{column_of(revision, str(cell.column_id)).place}.{cell.position}.{cell.repetition}"
            following = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": [cell_json(cell, revision.scorers) for cell in found], "next": following})


class CellDetail(Endpoint):
    def get(self, request: Request, pk: UUID, cell_id: int) -> Response:
        cell, revision = find_cell(self.actor.project, pk, cell_id)
        behind = request_behind(cell, revision)
        sent = behind and request_json(behind)
        comments = [comment_json(one) for one in cell.thread]
        return Response(cell_json(cell, revision.scorers) | {"request": sent, "comments": comments})


class Comments(Endpoint):
    writer = Role.GRADER

    def post(self, request: Request, pk: UUID, cell_id: int) -> Response:
        cell, _ = find_cell(self.actor.project, pk, cell_id)
        return Response(comment_json(comment(cell, request.data, actor=self.actor)), status=201)
