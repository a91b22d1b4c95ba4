from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from datasets.actions.versions import cut_version, describe_version, restore_version
from datasets.differences import Differences, Edit
from datasets.values import has_calls, is_chat, readable
from datasets.views.lookup import find_dataset, find_table, or_404
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on
from evalsite.pages.paging import Window
from history.diff import Piece, word_diff
from history.fields import as_text
from media import references

COMPARED_CHARACTERS = 5000


class DescriptionForm(forms.Form):
    name = forms.CharField(required=False, max_length=120)
    note = forms.CharField(required=False, max_length=5000, widget=forms.Textarea({"rows": 2}))


@member(Role.VIEWER)
def version_list(request: MemberRequest, pk: UUID) -> HttpResponse:
    """A POST saves the working version as the next one."""
    dataset, form = find_dataset(request, pk), DescriptionForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            messages.success(request, f"Saved {cut_version(dataset, **form.cleaned_data, actor=request.actor)}.")
            return redirect(request.path)
    window = Window.of(dataset.version, request.GET)
    context = {"dataset": dataset, "form": form, "window": window, "snapshots": dataset.snapshots.all()[window.slice]}
    return render(request, "datasets/versions.html", context | {"tab": "versions"})


@member(Role.EDITOR)
def describe(request: MemberRequest, pk: UUID, number: int) -> HttpResponse:
    dataset = find_dataset(request, pk)
    with or_404():
        snapshot = dataset.snapshot(number)
    form = DescriptionForm(request.POST or None, initial={"name": snapshot.name, "note": snapshot.note})
    if form.is_valid():
        with refusals_on(form):
            describe_version(snapshot, **form.cleaned_data, actor=request.actor)
            return redirect("datasets:versions", request.actor.project.slug, pk)
    return render(
        request, "datasets/describe.html", {"dataset": dataset, "snapshot": snapshot, "form": form, "tab": "versions"}
    )


@member(Role.EDITOR)
@require_POST
def restore(request: MemberRequest, pk: UUID, number: int) -> HttpResponse:
    dataset = find_dataset(request, pk)
    with refusals_as_messages(request):
        restored = restore_version(dataset.snapshot(number), actor=request.actor)
        messages.success(request, f"Restored version {number} as version {restored.number}.")
    return redirect("datasets:versions", request.actor.project.slug, pk)


@member(Role.VIEWER)
def changes(request: MemberRequest, pk: UUID) -> HttpResponse:
    dataset = find_dataset(request, pk)
    sides = {side: find_table(dataset, request.GET.get(side)) for side in ("before", "after")}
    differences = Differences(*sides.values())
    window = Window.of(len(differences), request.GET)
    context = {
        "dataset": dataset,
        "sides": sides,
        "numbers": range(dataset.version, 0, -1),
        "columns": differences.columns(),
        "counts": differences.counts(),
        "changes": [
            (change, [(edit.name, _pieces(edit, change.kind == "changed"), _has_media(edit)) for edit in change.edits])
            for change in differences.rows(window.slice)
        ],
        "window": window,
        "tab": "versions",
    }
    return render(request, "datasets/changes.html", context)


def _pieces(edit: Edit, edited: bool) -> list[Piece]:
    spell = as_text if _whole(edit.before) == _whole(edit.after) else _whole  # words alone can hide what was edited
    before, after = ("" if value is None else spell(value)[:COMPARED_CHARACTERS] for value in edit[1:])
    if edited and _has_media(edit):
        return [Piece("removed", before), Piece("added", after)]
    return word_diff(before, after) if edited else [Piece("same", before or after)]


def _whole(value: Any) -> str:
    return "\n".join(map(_turn, value)) if is_chat(value) else readable(value)


def _turn(turn: dict[str, Any]) -> str:
    said = {"content": turn.get("content"), "tool_calls": turn.get("tool_calls")}
    others = ", ".join(f"{name} {as_text(part)}" for name, part in turn.items() if name not in ("role", *said))
    speaker = f"{turn['role']} ({others})" if others else turn["role"]
    return f"{speaker}: {readable(said if has_calls(said) else said['content'] or '')}"


def _has_media(edit: Edit) -> bool:
    return bool(references.parse(edit.before) or references.parse(edit.after))
