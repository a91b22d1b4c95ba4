from typing import Any
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role
from evals.graph import nodes_of
from evals.results import Result
from evalsite.pages.access import MemberRequest, member
from experiments import grid
from experiments.actions.comments import comment
from experiments.lookup import find_cell, find_revision, request_behind
from experiments.models import Scorer
from jobs.actions import wait_for

SHOWN_CHARACTERS = 100_000


@member(Role.VIEWER)
def cell_detail(request: MemberRequest, pk: UUID, cell_id: int) -> HttpResponse:
    """In the side panel, or as a page of its own. A POST comments."""
    cell, revision = find_cell(request.actor.project, pk, cell_id)
    experiment = revision.experiment
    context: dict[str, Any] = {}
    if request.method == "POST":
        try:
            remark = {name: request.POST.get(name, "") for name in ("text", "grade")}
            if comment(cell, remark, actor=request.actor).grade:
                graded = find_revision(request.actor.project, pk)
                wait_for(graded.job, seconds=3)
                messages.success(request, f"{graded.note}.")
                return HttpResponseClientRefresh() if request.htmx else redirect(experiment)
            if not request.htmx:  # so that reloading does not comment again
                return redirect(request.path)
        except ValidationError as error:
            context = {"problems": error.messages, "typed": request.POST.get("text", "")}
    context |= {
        "experiment": experiment,
        "revision": revision,
        "cell": cell,
        "idle": revision.pk == experiment.latest_id and not revision.job.active,
        "sent": request_behind(cell, revision),
        "fields": list(experiment.snapshot.by_name(cell.row.values).items()),
        "metadata": list(cell.extras.get("metadata", {}).items()),
        "comments": list(cell.thread),
        "expected": revision.expected(cell.row.values, cell.row.expected),
        "results": [
            (scorer, result, _path(scorer, result))
            for scorer, result in zip(revision.scorers, cell.results, strict=False)
        ],
        "output": cell.output[:SHOWN_CHARACTERS],
        "clipped": len(cell.output) > SHOWN_CHARACTERS,
    }
    return render(request, "experiments/cell_drawer.html" if request.htmx else "experiments/cell_page.html", context)


@member(Role.VIEWER)
def cell_output(request: MemberRequest, pk: UUID, cell_id: int) -> HttpResponse:
    cell, _ = find_cell(request.actor.project, pk, cell_id)
    return HttpResponse(cell.output, content_type="text/plain; charset=utf-8")


@member(Role.VIEWER)
def side_by_side(request: MemberRequest, pk: UUID, number: int) -> HttpResponse:
    revision = find_revision(request.actor.project, pk, request.GET.get("revision"))
    experiment = revision.experiment
    if not 1 <= number <= experiment.row_count:
        raise Http404("The experiment has no such row.")
    [line] = grid.lines(revision, [number - 1])
    return render(request, "experiments/row.html", {"experiment": experiment, "number": number, "line": line})


def _path(scorer: Scorer, result: Result | None) -> list[Any]:
    if not (result and result.path):
        return []
    return result.named_path({node.id: node.title for node in nodes_of(scorer.graph)})
