from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.template.defaultfilters import pluralize
from django.utils.html import format_html
from django_htmx.http import HttpResponseClientRefresh

from accounts.roles import Role
from datasets.models import Dataset
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from traces.actions.curating import Curated, add_to_dataset
from traces.api.curating import Chosen, candidates_in
from traces.views.showing import shown


class DatasetForm(forms.Form):
    dataset = forms.CharField(
        max_length=120,
        help_text="Choose one, or type a new name to make one.",
        widget=forms.TextInput(attrs={"list": "datasets", "autocomplete": "off", "autofocus": True, "dir": "auto"}),
    )


class CurateForm(DatasetForm):
    expected = forms.CharField(
        required=False,
        help_text="The right answer, if you know it. A check that needs one skips a row without.",
        widget=forms.Textarea({"dir": "auto", "rows": 2}),
    )
    output_is_expected = forms.BooleanField(
        label="Use the output as Expected", required=False, help_text="Only if you have checked that it is right."
    )


@member(Role.EDITOR)
def add(request: MemberRequest) -> HttpResponse:
    """In the side panel. The address names the spans, runs or cells."""
    project, chosen = request.actor.project, Chosen(data=request.GET)
    if not chosen.is_valid():
        raise Http404
    try:
        candidates = candidates_in(project, chosen.validated_data)
    except ValidationError as error:
        raise Http404(*error.messages) from None
    form = CurateForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            given = form.cleaned_data | {"expected": form.cleaned_data["expected"].replace("\r\n", "\n")}
            added = add_to_dataset(given.pop("dataset"), candidates, **given, actor=request.actor)
            messages.success(request, report(added))
            return HttpResponseClientRefresh()
    names = Dataset.objects.filter(project=project, archived_at=None).values_list("name", flat=True)
    context = {"form": form, "candidates": candidates, "names": names}
    for first in candidates[:1]:
        context["parts"] = [(name, shown(value, 600)) for name, value in [*first.inputs.items()][:10]]
        context["output"] = shown(first.output, 600)
    return render(request, "traces/add.html", context)


def report(added: Curated) -> str:
    link = format_html('<a href="{}">{}</a>', added.dataset.get_absolute_url(), added.dataset)
    left = [f" {added.already_there} had been added before."] * bool(added.already_there)
    left += [f" {added.without_input} had no input."] * bool(added.without_input)
    return format_html("Added {} row{} to {}.{}", len(added.rows), pluralize(added.rows), link, "".join(left))
