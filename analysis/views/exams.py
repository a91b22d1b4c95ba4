from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from accounts.roles import Role
from analysis.actions.exams import start_exam, stop_exam
from analysis.models import Exam
from datasets.models import Dataset
from evals.models import EvalVersion
from evals.reach import judges_of
from evals.views.reading import asked_version, find_eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on

USUAL = {"output": ["output", "answer", "response", "reply"], "label": ["right_verdict", "label", "verdict"]}


class ExamForm(forms.Form):
    output = forms.ChoiceField(label="Column with the answer to judge")
    label = forms.ChoiceField(
        label="Column with the right verdict", required=False, help_text="The eval is never shown this."
    )
    passing = forms.CharField(
        label="Label that means a pass",
        required=False,
        max_length=200,
        help_text="Any other is then a fail. Leave it empty for pass and fail, yes and no, true and false, or 1 and 0.",
    )

    def __init__(self, data: QueryDict | None, dataset: Dataset) -> None:
        names = [field["name"] for field in dataset.fields]
        initial = {role: next((name for name in usual if name in names), "") for role, usual in USUAL.items()}
        super().__init__(data, initial=initial)
        fields: dict[str, Any] = self.fields
        columns = [(name, name) for name in names]
        fields["output"].choices = [("", "Choose one"), *columns]  # the first is most often the question
        fields["label"].choices = [("", "Expected"), *columns]


def to_trust(version: EvalVersion, source: str = "sample") -> HttpResponse:
    address = reverse("analysis:trust", args=[version.eval.project.slug, version.eval_id])
    return redirect(f"{address}?version={version.number}&source={source}")


@member(Role.EDITOR)
def start(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved = find_eval(request, pk)
    version = asked_version(request, saved) or saved.version()
    datasets = list(Dataset.objects.filter(project=saved.project, archived_at=None).order_by("-created_at"))
    dataset = next((one for one in datasets if str(one.pk) == request.GET.get("dataset")), next(iter(datasets), None))
    form = ExamForm(request.POST or None, dataset) if dataset else None
    if dataset and form and form.is_valid():
        with refusals_on(form):
            exam = start_exam(version, dataset, **form.cleaned_data, actor=request.actor)
            return to_trust(version, f"dataset-{exam.pk}")
    context = {"eval": saved, "version": version, "datasets": datasets, "dataset": dataset, "form": form}
    return render(request, "analysis/exam.html", context | {"judges": judges_of(version.graph)})


@require_POST
@member(Role.EDITOR)
def stop(request: MemberRequest, pk: UUID, exam_id: int) -> HttpResponse:
    exam = get_object_or_404(Exam, pk=exam_id, version__eval=find_eval(request, pk))
    stop_exam(exam, actor=request.actor)
    return to_trust(exam.version, f"dataset-{exam.pk}")
