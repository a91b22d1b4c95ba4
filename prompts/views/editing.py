from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on
from prompts import actions, templating
from prompts.actions.versions import latest_number, locked_prompt
from prompts.content import ROLES
from prompts.models import Prompt
from prompts.views.forms import PromptForm
from prompts.views.reading import prompt_of, version_of

OFFERED_DATASETS = 3
OFFERED_COLUMNS = 12


@member(Role.EDITOR)
def new(request: MemberRequest) -> HttpResponse:
    form = PromptForm(request.POST or None)
    form.fields["name"].widget.attrs["autofocus"] = True
    if form.is_valid():
        if Prompt.objects.filter(project=request.actor.project, name=form.cleaned_data["name"]).exists():
            form.add_error("name", "This project already has a prompt with this name.")
        elif saved := _save(request, form):
            return saved
    return _editor(request, form)


@member(Role.EDITOR)
def edit(request: MemberRequest, pk: str) -> HttpResponse:
    prompt = prompt_of(request, pk)
    draft = prompt.drafts.filter(author=request.user).first()
    latest = latest_number(prompt)
    start = None if draft or not latest else version_of(prompt, request.GET.get("version"))
    if request.method == "POST":
        data = request.POST.copy()
        data["name"] = prompt.name
        form = PromptForm(data)
        if form.is_valid() and (saved := _save(request, form)):
            return saved
    elif draft:
        form = PromptForm.showing(draft, note=draft.note, base=draft.base)
    else:
        form = PromptForm.showing(start, base=latest) if start else PromptForm()
    return _editor(request, form, prompt=prompt, draft=draft, start=start, next_number=latest + 1)


@require_POST
@member(Role.EDITOR)
def variables(request: MemberRequest) -> HttpResponse:
    return render(request, "prompts/variables.html", _variables(request, PromptForm(request.POST)))


@require_POST
@member(Role.EDITOR)
def discard(request: MemberRequest, pk: str, draft_id: int) -> HttpResponse:
    prompt = prompt_of(request, pk)
    with refusals_as_messages(request):
        actions.discard_draft(get_object_or_404(prompt.drafts, pk=draft_id), actor=request.actor)
        messages.success(request, "The draft is discarded.")
    return redirect(prompt) if prompt.pk else redirect("prompts:list", request.actor.project.slug)


@require_POST
@member(Role.EDITOR)
def restore(request: MemberRequest, pk: str, number: int) -> HttpResponse:
    version = version_of(prompt_of(request, pk), str(number))
    with refusals_as_messages(request):
        version = actions.restore(version, actor=request.actor)
        messages.success(request, f"Restored v{number} as v{version.number}.")
    return redirect(version)


@require_POST
@member(Role.EDITOR)
def label(request: MemberRequest, pk: str, number: int) -> HttpResponse:
    version = version_of(prompt_of(request, pk), str(number))
    with refusals_as_messages(request):
        if "remove" in request.POST:
            actions.remove_label(request.POST["remove"], version.prompt, actor=request.actor)
        else:
            actions.move_label(request.POST.get("label", ""), version, actor=request.actor)
    return redirect(version)


def _save(request: MemberRequest, form: PromptForm) -> HttpResponse | None:
    wording, actor = dict(form.cleaned_data), request.actor
    base = wording.pop("base")
    with refusals_on(form), transaction.atomic():
        if "draft" in request.POST:
            prompt = actions.save_draft(**wording, base=base, actor=actor).prompt
            messages.success(request, "Your draft is saved. Publish it when it is ready to run.")
            return redirect(prompt)
        prompt = locked_prompt(wording["name"], actor)
        if (latest := latest_number(prompt)) != base:
            form.accept_base(latest)
            raise ValidationError(f"v{latest} was published while you were editing. Publish again to follow it anyway.")
        if prompt.drafts.filter(author=actor.user).exists():
            version = actions.publish_draft(actions.save_draft(**wording, actor=actor), actor=actor)
        else:
            version = actions.publish(**wording, actor=actor)
        messages.success(request, f"Published v{version.number}.")
        return redirect(version)
    return None


def _editor(request: MemberRequest, form: PromptForm, **context: Any) -> HttpResponse:
    return render(request, "prompts/edit.html", {"form": form, "roles": ROLES} | _variables(request, form) | context)


def _variables(request: MemberRequest, form: PromptForm) -> dict[str, Any]:
    """Those in the messages, the datasets' columns that could be, and near misses between the two."""
    names = templating.names_in("\n".join(text for _, text in form.rows))
    datasets = request.actor.project.dataset_set.filter(archived_at=None).order_by("-created_at")
    tables = [(one.name, [field["name"] for field in one.fields]) for one in datasets]
    known = {name for _, columns in tables for name in columns}
    alike = {_letters(name): name for name in sorted(known)}
    return {
        "variables": names,
        "offered": [(dataset, columns[:OFFERED_COLUMNS]) for dataset, columns in tables if columns][:OFFERED_DATASETS],
        "misspelt": [(name, meant) for name in names if name not in known and (meant := alike.get(_letters(name)))],
    }


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
