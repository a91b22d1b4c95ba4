from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render

from accounts.roles import Role
from evals.views.parts import Data, posted
from evalsite.pages.access import MemberRequest, member
from experiments.views.listing import runs_in_progress
from experiments.views.setup.arranging import fill, rearrange
from experiments.views.setup.form import Setup
from experiments.views.setup.pages import scorer_offers
from experiments.views.setup.run_form import NewRunForm, usable_datasets
from experiments.views.setup.shelf import Shelf
from experiments.views.setup.starting import fresh_spec
from history.validating import refusals
from playground.actions import run_panels, save_panel
from playground.views.bench import MAX_PANELS, VariablesForm, add_panel, load_versions, panel_forms
from playground.views.panel_form import PanelForm
from prompts.content import ROLES


class DatasetRunForm(NewRunForm):
    @property
    def advanced(self) -> list[forms.BoundField]:
        """The row limit stands beside the dataset here."""
        return [field for field in super().advanced if field.name != "limit"]


@member(Role.EDITOR)
def playground(request: MemberRequest) -> HttpResponse:
    actor, wish = request.actor, request.POST.get("do", "")
    shelf, datasets = Shelf(actor.project), usable_datasets(actor.project)
    if not shelf.providers:
        return render(request, "playground/first.html")
    if request.method == "POST":
        data = posted(request.POST)
    else:
        data = (
            fill(fresh_spec(request.GET, datasets, shelf, only_llm=True) | {"columns": []}, shelf)
            if datasets
            else Data()
        )
        add_panel(data, request.GET, shelf, datasets)
    context: dict[str, Any] = {"added": rearrange(data, wish, shelf), "roles": ROLES}
    load_versions(data, shelf)
    panels = panel_forms(data, shelf)
    for form in panels:
        if form.panel and wish == f"save:{form.prefix}":
            _save(form, request)
    if datasets:
        run = DatasetRunForm(data, datasets, shelf.provider_choices)
        run.suggest("Named after the dataset and the panels")
        setup = Setup(run, shelf, columns=panels)
        context |= {"setup": setup, "run": run} | scorer_offers(setup, shelf)
        if wish == "run":
            context |= _run(setup, panels, request)
        else:
            for part in [run, *setup.scorers]:
                part.hush()
    context |= {"panels": panels, "room_for_panel": len(panels) < MAX_PANELS, "runs": runs_in_progress(actor)}
    return render(request, "playground/page.html", context | {"variables": VariablesForm(data, panels, datasets)})


def _save(form: PanelForm, request: MemberRequest) -> None:
    assert form.panel
    try:
        save_panel(form.panel, actor=request.actor)
    except ValidationError as error:
        for path, messages in refusals(error):
            form.blame(path, messages)


def _run(setup: Setup, panels: list[PanelForm], request: MemberRequest) -> dict[str, Any]:
    with setup.refusals():
        if not setup.problems():
            sound = [form.panel for form in panels if form.panel]
            return {"started": run_panels(sound, setup.spec(), actor=request.actor)}
    return {"problems": setup.problems("Panel")}
