from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role
from datasets.models import Dataset
from evals.models import Eval
from evals.views.reading import find_eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from monitoring.actions.curating import MOST, send_to_dataset
from monitoring.actions.grading import MAX_NOTE, correct
from monitoring.api.results import SelectionIn
from monitoring.listing import Selection, entries, page_of
from monitoring.models import VERDICTS, Result, State, Watch
from monitoring.views.watching import live_state
from traces.listing import Place
from traces.spans import Level
from traces.targets import targets
from traces.views.curating import DatasetForm, report
from traces.views.showing import Shown, shown


class CorrectionForm(forms.Form):
    verdict = forms.CharField(required=False)
    note = forms.CharField(label="Why?", required=False, max_length=MAX_NOTE, widget=forms.TextInput({"dir": "auto"}))


@member(Role.VIEWER)
def index(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved = find_eval(request, pk)
    selection = _selection(request, saved)
    try:
        place = Place.parse(request.GET.get("cursor", ""))
    except ValidationError:
        place = Place()
    found, following = page_of(saved, selection, place, 50)
    if "awaiting" in request.GET:  # the empty page asks whether it still is
        return HttpResponseClientRefresh() if found else HttpResponse(status=204)
    context = {
        "eval": saved,
        "entries": found,
        "selection": selection,
        "narrowed": selection != Selection(),
        "states": State.choices,
        "numbers": range(saved.latest.number, 0, -1),
        "turned": place.at is not None,
        "following": following and str(following),
    }
    return render(request, "monitoring/results.html", context | live_state(Watch.of(saved)))


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: int) -> HttpResponse:
    result = get_object_or_404(Result.objects.select_related("eval__project"), pk=pk, project=request.actor.project)
    form = CorrectionForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            correct(result, form.cleaned_data["verdict"] or None, form.cleaned_data["note"], actor=request.actor)
            return redirect(request.path)
    siblings = Result.objects.filter(eval=result.eval, target_id=result.target_id).order_by("-version__number")
    found = entries(result.eval, list(siblings))
    context = {
        "eval": result.eval,
        "entry": next(entry for entry in found if entry.result == result),
        "others": [entry for entry in found if entry.result != result],
        "answers": result.questions.filter(answered_at__isnull=False),
        "form": form,
        "verdicts": [verdict for verdict in VERDICTS.values() if verdict != result.verdict],
        "settled": result.verdict in (*VERDICTS.values(), State.ERRORED),
        "content": content_of(result),
    }
    return render(request, "monitoring/result.html", context)


@member(Role.EDITOR)
def to_dataset(request: MemberRequest, pk: UUID) -> HttpResponse:
    """In the side panel. The address holds the list's filters."""
    saved = find_eval(request, pk)
    selection, form = _selection(request, saved), DatasetForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            added = send_to_dataset(saved, selection, form.cleaned_data["dataset"], actor=request.actor)
            messages.success(request, report(added))
            return HttpResponseClientRefresh()
    names = Dataset.objects.filter(project=saved.project, archived_at=None).values_list("name", flat=True)
    context = {"form": form, "names": names, "count": selection.of(saved)[:MOST].count(), "most": MOST, "eval": saved}
    return render(request, "monitoring/to_dataset.html", context)


def content_of(result: Result) -> list[tuple[str, Shown | None]]:
    """What the eval was given."""
    target = targets(Level(result.level), [result.target_id])[result.target_id]
    more = {"Tool calls": target.tool_calls and [{"role": "assistant", "tool_calls": target.tool_calls}]}
    more["Retrieved context"] = target.fields.get("context")
    parts = [("Input", target.input), ("Output", target.output), *(part for part in more.items() if part[1])]
    return [(name, shown(value)) for name, value in parts]


def _selection(request: MemberRequest, saved: Eval) -> Selection:
    asked = SelectionIn(data={name: value for name, value in request.GET.items() if value})
    if not asked.is_valid() or (asked.validated_data["version"] or 0) > saved.latest.number:
        raise Http404
    return Selection(**asked.validated_data)
