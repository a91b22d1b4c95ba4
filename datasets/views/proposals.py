"""The queue of proposed labels, one row at a time."""

from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Role
from datasets.actions.labels import review
from datasets.views.forms import ValueField
from datasets.views.lookup import find_dataset, or_404
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on


@member(Role.GRADER)
def queue(request: MemberRequest, pk: UUID) -> HttpResponse:
    """`from` is the rank to go on from. Past the last proposal it starts again, with those that were skipped."""
    dataset, posted = find_dataset(request, pk), request.POST
    waiting = dataset.rows.filter(proposal__isnull=False)
    with or_404():
        if posted:
            scenario, revision = int(posted.get("row", "")), int(posted.get("revision", ""))
            row = waiting.filter(pk=revision).first()
        else:
            onward = waiting.filter(rank__gte=int(request.GET["from"])) if "from" in request.GET else waiting
            row = onward.first() or waiting.first()
    if posted and row is None:
        with refusals_as_messages(request):
            review(dataset, scenario, revision, confirm=False, actor=request.actor)  # refuses, and says why
        return redirect(request.get_full_path())
    form = forms.Form(posted or None)
    if row:
        form.fields["expected"] = ValueField("Proposed label", row.proposal)
        confirm = posted.get("do") == "confirm"
        if form.is_valid() or (posted and not confirm):
            with refusals_on(form):
                corrected = form.cleaned_data.get("expected")
                review(dataset, row.scenario, row.pk, confirm=confirm, corrected=corrected, actor=request.actor)
                return redirect(f"{request.path}?from={row.rank}")
    context = {
        "dataset": dataset,
        "row": row,
        "previous": row and waiting.filter(rank__lt=row.rank).last(),
        "form": form,
        "tab": "proposals",
    }
    return render(request, "datasets/proposals.html", context)
