from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.roles import Role
from evals.results import Verdict, Visit
from evalsite.api.endpoint import Cursor, Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, filled
from experiments.actions.comments import Remark, comment
from experiments.actions.rerun import column_of
from experiments.api.shapes import AtRevision
from experiments.columns.base import Sent
from experiments.grading import CellStatus
from experiments.lookup import find_cell, find_revision, request_behind
from experiments.models import Cell, Comment, Scorer
from providers.chat import Chat


class CellResultJson(TypedDict):
    scorer: str
    verdict: Verdict
    score: float | None
    reason: str
    extracted: str | None
    raw: str | None
    cost: float | None
    path: list[Visit]
    intended: bool
    outage: bool
    options: list[str]


class CellJson(TypedDict):
    id: int
    column: UUID
    row: int
    position: int
    repetition: int
    status: CellStatus
    overruled: bool
    output: str | None
    tool_calls: list[dict[str, Any]] | None
    score: float | None
    error: str | None
    results: list[CellResultJson]
    cost: float | None
    latency_ms: float | None
    input_tokens: int | None
    output_tokens: int | None
    tokens: int | None
    repaired: bool
    finish_reason: str | None
    reasoning: str | None
    agent_run_id: str | None
    metadata: dict[str, Any] | None


class CommentJson(TypedDict):
    text: str
    grade: str | None
    author: str
    at: datetime


ChatJson = Annotated[
    dict[str, Any], Field(description="What the model is sent: `model`, `messages` or `inputs`, and any parameters.")
]


class WholeCellJson(CellJson):
    request: ChatJson | None
    comments: list[CommentJson]


def cell_json(cell: Cell, scorers: list[Scorer]) -> CellJson:
    results = zip(scorers, cell.results, strict=False)
    return filled(
        CellJson,
        cell,
        column=cell.column_id,
        row=cell.scenario,
        overruled=bool(cell.overruled),
        output=None if cell.error else cell.output,
        error=cell.error or None,
        results=[filled(CellResultJson, result, scorer=scorer.name) for scorer, result in results if result],
        **{name: cell.extras.get(name) for name in ("finish_reason", "reasoning", "agent_run_id", "metadata")},
    )


def request_json(request: Chat | Sent) -> ChatJson:
    sent = {"messages": request.messages} if isinstance(request, Chat) else {"inputs": request.inputs}
    return {"model": request.model or None, **sent, **request.params}


def comment_json(comment: Comment) -> CommentJson:
    return {
        "text": comment.text,
        "grade": comment.grade or None,
        "author": comment.author_name,
        "at": comment.created_at,
    }


class CellQuery(AtRevision):
    column: str = ""
    status: CellStatus | None = None
    position: int | None = Field(default=None, ge=0, lt=2**31)
    limit: int = Field(default=Cursor.page_size, ge=1)
    cursor: str = Field(default="0.0.0", pattern=r"^[0-9]{1,4}\.[0-9]{1,9}\.[0-9]{1,4}$")


class Cells(Endpoint):
    def get(self, request: Request, pk: UUID, query: Query[CellQuery]) -> Page[CellJson]:
        """List cells.

        Column by column, in row order. The cursor is the place of the next cell, so the last page costs no more.
        """
        asked = query.read()
        revision = find_revision(self.actor.project, pk, asked.revision)
        limit = min(asked.limit, Cursor.max_page_size)
        place, position, repetition = map(int, asked.cursor.split("."))
        found: list[Cell] = []
        for column in [column_of(revision, asked.column)] if asked.column else revision.columns:
            if column.place < place or len(found) > limit:
                continue
            cells = revision.cells(column).filter(**asked.model_dump(include={"status", "position"}, exclude_none=True))
            if column.place == place:
                cells = cells.filter(position__gte=position).exclude(position=position, repetition__lt=repetition)
            found += cells.order_by("position", "repetition")[: limit + 1 - len(found)]
        following = None
        if len(found) > limit:
            cell = found.pop()
            cursor = f"{column_of(revision, str(cell.column_id)).place}.{cell.position}.{cell.repetition}"
            following = self.link("cursor", cursor)
        return {"results": [cell_json(cell, revision.scorers) for cell in found], "next": following}


class CellDetail(Endpoint):
    def get(self, request: Request, pk: UUID, cell_id: int) -> WholeCellJson:
        """Get a cell."""
        cell, revision = find_cell(self.actor.project, pk, cell_id)
        behind = request_behind(cell, revision)
        sent = request_json(behind) if behind else None
        comments = [comment_json(one) for one in cell.thread]
        return {**cell_json(cell, revision.scorers), "request": sent, "comments": comments}


class Comments(Endpoint):
    writer = Role.GRADER

    def post(self, request: Request, pk: UUID, cell_id: int, body: Body[Remark]) -> Created[CommentJson]:
        """Comment on a cell."""
        cell, _ = find_cell(self.actor.project, pk, cell_id)
        return comment_json(comment(cell, body.raw, actor=self.actor))
