from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Subquery
from django.db.models.functions import Lower
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.links import full_address
from evalsite.pages.paging import Window
from experiments.lookup import columns_covering
from promotions.views.listing import production_context
from prompts import wording
from prompts.models import Draft, Label, Prompt, PromptVersion

VERSIONS_SHOWN = 12
BULKY = ("messages", "params")


@member(Role.VIEWER)
def prompt_list(request: MemberRequest) -> HttpResponse:
    search = request.GET.get("q", "").strip()
    found = Prompt.objects.filter(project=request.actor.project, name__icontains=search)
    window = Window.of(found.count(), request.GET)
    shown = found.filter(pk__in=found.order_by(Lower("name"), "pk").values("pk")[window.slice])
    prompts = summarised(shown).order_by(Lower("name"), "pk")
    return render(request, "prompts/list.html", {"prompts": prompts, "window": window, "search": search})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: str) -> HttpResponse:
    prompt = prompt_of(request, pk)
    versions = prompt.versions.defer(*BULKY).prefetch_related("labels")
    total = versions.count()
    version = version_of(prompt, request.GET.get("version")) if total or "version" in request.GET else None
    query = request.GET.copy()
    query.setdefault("page", str((total - version.number) // VERSIONS_SHOWN + 1 if version else 1))
    window = Window.of(total, query, size=VERSIONS_SHOWN)
    context: dict[str, Any] = {
        "prompt": prompt,
        "version": version,
        "versions": versions[window.slice],
        "window": window,
        "drafts": prompt.drafts.defer(*BULKY),
        "api": full_address(request, "/api/v1"),
    }
    if version:
        context |= production_context(prompt)
        columns = columns_covering(version).order_by("-experiment__created_at", "place")
        runs = Window.of(columns.count(), request.GET, size=10, parameter="runs")
        context |= {
            "blocks": wording.message_blocks(version),
            "settings": wording.setting_blocks(version),
            "labels": version.labels.all(),
            "known_labels": prompt.labels.all(),
            "columns": [(column, column.experiment.current.tally(column)) for column in columns[runs.slice]],
            "runs": runs,
        }
    return render(request, "prompts/detail.html", context)


@member(Role.VIEWER)
def diff(request: MemberRequest, pk: str) -> HttpResponse:
    prompt = prompt_of(request, pk)
    after = version_of(prompt, request.GET.get("to"))
    before = version_of(prompt, request.GET.get("from") or str(max(1, after.number - 1)))
    context = {
        "prompt": prompt,
        "before": before,
        "after": after,
        "pair": [before, after],
        "changes": wording.changes(before, after),
        "choices": prompt.versions.values_list("number", flat=True),
    }
    return render(request, "prompts/diff.html", context)


@member(Role.VIEWER)
def draft(request: MemberRequest, pk: str, draft_id: int) -> HttpResponse:
    prompt = prompt_of(request, pk)
    shown = prompt.drafts.filter(pk=draft_id).first()
    if shown is None:  # published or discarded since the link was made
        return redirect(prompt)
    latest = prompt.versions.first()
    changes = wording.changes(latest or Draft(messages=[]), shown)
    return render(
        request, "prompts/draft.html", {"prompt": prompt, "draft": shown, "latest": latest, "changes": changes}
    )


def summarised(prompts: QuerySet[Prompt]) -> QuerySet[Any]:
    """With `latest` (a list of at most one version), labels and `has_draft`, in a fixed number of queries."""
    newest = PromptVersion.objects.filter(prompt=OuterRef("prompt")).values("number")[:1]
    latest = PromptVersion.objects.filter(number=Subquery(newest)).defer(*BULKY)
    labels = Label.objects.select_related("version").only("name", "prompt", "version__number")
    return prompts.annotate(has_draft=Exists(Draft.objects.filter(prompt=OuterRef("pk")))).prefetch_related(
        Prefetch("versions", latest, to_attr="latest"), Prefetch("labels", labels)
    )


def prompt_of(request: MemberRequest, pk: str) -> Prompt:
    prompt = get_object_or_404(Prompt, project=request.actor.project, pk=pk)
    prompt.project = request.actor.project
    return prompt


def version_of(prompt: Prompt, number: str | None) -> PromptVersion:
    try:
        return prompt.version(int(number) if number else None)
    except (ValueError, ValidationError):
        raise Http404 from None
