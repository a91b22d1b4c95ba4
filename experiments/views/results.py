"""Taking a run's results elsewhere: to a file, or into a dataset as labels."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from accounts.roles import Role
from datasets.files.writing import DATASET_FORMATS, format_named
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.downloads import download
from evalsite.pages.forms import refusals_as_messages, refusals_on
from experiments.actions.saving import save_outputs
from experiments.exporting import export
from experiments.lookup import find_revision
from experiments.models import Revision
from experiments.views.detail import GridView

ROWS = {"all": "All", "passed": "Passed", "failed": "Failed", "improved": "Improved", "regressed": "Regressed"}
OUTCOMES = {
    "confirmed": "got Expected",
    "proposed": "wait for review",
    "kept": "kept the Expected that they had",
    "edited": "were left alone, having been edited since the run",
}


class SaveForm(forms.Form):
    def __init__(self, request: MemberRequest, revision: Revision) -> None:
        super().__init__(request.POST or None, initial={"dataset": revision.experiment.dataset_id})
        datasets = request.actor.project.dataset_set.filter(archived_at=None).values_list("pk", "name")
        self.fields["column"] = forms.ChoiceField(choices=[(str(one.pk), one.label) for one in revision.columns])
        self.fields["dataset"] = forms.ChoiceField(
            choices=list(datasets), help_text="Another dataset also gets the rows that it lacks."
        )
        self.fields["rows"] = forms.ChoiceField(choices=ROWS)
        self.fields["fill_empty_only"] = forms.BooleanField(
            label="Fill empty Expected only",
            initial=True,
            required=False,
            help_text="Without this, an answer that passed replaces the Expected that its row has.",
        )


@member(Role.EDITOR)
def save(request: MemberRequest, pk: UUID) -> HttpResponse:
    revision = find_revision(request.actor.project, pk, request.GET.get("revision"))
    form = SaveForm(request, revision)
    if form.is_valid():
        with refusals_on(form):
            dataset, counts = save_outputs(revision, form.cleaned_data, actor=request.actor)
            told = [f"{count:,} {OUTCOMES[outcome]}" for outcome, count in counts.items() if count]
            messages.success(request, f"Of the rows, {', '.join(told)}.")
            return redirect(dataset)
    return render(request, "experiments/save.html", {"experiment": revision.experiment, "form": form})


@member(Role.VIEWER)
def export_results(request: MemberRequest, pk: UUID) -> HttpResponseBase:
    revision = find_revision(request.actor.project, pk, request.GET.get("revision"))
    with refusals_as_messages(request):
        form, filters = (
            format_named(request.GET.get("format", ""), DATASET_FORMATS),
            GridView(revision, request.GET, request.actor).filters,
        )
        return download(revision.experiment.name, form, export(revision, filters, form))
    return redirect(revision.experiment)
