from uuid import UUID

from django.contrib import messages
from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from evals.actions import restore_version, set_production
from evals.models import EvalVersion
from evals.views.catalogue import Catalogue
from evals.views.reading import asked_version, find_eval
from evals.wording import changes_between
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window
from history.diff import word_diff


@member(Role.VIEWER)
def index(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved = find_eval(request, pk)
    prefetch_related_objects([saved], "watch")  # for the buttons that set production
    window = Window.of(saved.latest.number, request.GET)
    versions = saved.versions.defer("graph")[window.slice]
    return render(request, "evals/versions.html", {"eval": saved, "window": window, "versions": versions})


@member(Role.VIEWER)
def diff(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved = find_eval(request, pk)
    after = asked_version(request, saved, "after") or saved.latest
    before = asked_version(request, saved, "before") or saved.version(max(after.number - 1, 1))
    changes = changes_between(before, after, dict(Catalogue(saved.project).provider_choices))
    context = {
        "eval": saved,
        "before": before,
        "after": after,
        "numbers": range(saved.latest.number, 0, -1),
        "changes": [change._asdict() | {"pieces": word_diff(change.before, change.after)} for change in changes],
    }
    return render(request, "evals/diff.html", context)


@require_POST
@member(Role.EDITOR)
def production(request: MemberRequest, pk: UUID, number: int) -> HttpResponse:
    return promote(request, get_object_or_404(find_eval(request, pk).versions, number=number))


@require_POST
@member(Role.EDITOR)
def restore(request: MemberRequest, pk: UUID, number: int) -> HttpResponse:
    version = get_object_or_404(find_eval(request, pk).versions, number=number)
    return announce(request, restore_version(version, actor=request.actor), "evals:versions")


def promote(request: MemberRequest, version: EvalVersion) -> HttpResponse:
    """The one way in which a page sets production."""
    set_production(version, actor=request.actor, go_live=not version.needs_expected)
    messages.success(request, f"v{version.number} is in production.")
    return redirect("evals:versions", request.actor.project.slug, version.eval_id)


def announce(request: MemberRequest, draft: EvalVersion, page: str) -> HttpResponse:
    production = draft.eval.production
    still = f" Nothing changes yet: v{production.number} is still in production." if production else ""
    messages.success(request, f"v{draft.number} is saved as a draft.{still}")
    return redirect(page, request.actor.project.slug, draft.eval_id)
