from secrets import token_hex
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from agents.actions.drafts import discard_draft, save_draft
from agents.actions.versions import MAX_NOTE, archive_agent, create_agent, publish, resolved
from agents.graph import Graph
from agents.models import Agent
from agents.trying import try_agent
from agents.views.editing import graph_form
from agents.views.editing.graph_form import GraphForm
from agents.views.editing.inputs_form import InputsForm
from agents.views.editing.part_forms import KINDS
from agents.views.reading import asked_version, find_agent
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, Part, TextField, posted, put
from evalsite.pages.access import MemberRequest, member
from experiments.views.setup.shelf import Shelf
from experiments.views.setup.starting import usual_model
from history.fingerprint import fingerprint
from history.validating import refusals
from prompts.content import ROLES

TABS = {"step": "Step", "tools": "Tools", "try": "Try"}


class AgentForm(Part):
    def __init__(self, data: Data, agent: Agent | None) -> None:
        super().__init__(data, "agent")
        if not agent:
            self.add("name", forms.CharField, "Agent name", "order-support", required=True)
        self.add("note", TextField, "What changed, and why?", max_length=MAX_NOTE, widget=forms.Textarea)
        self.add("base", forms.IntegerField, "", min_value=0, widget=forms.HiddenInput)
        self.add("origin", forms.CharField, "", widget=forms.HiddenInput)


@member(Role.EDITOR)
def edit(request: MemberRequest, pk: UUID | None = None) -> HttpResponse:
    """Makes an agent, or the next version of one."""
    project, data = request.actor.project, posted(request.POST)
    agent = find_agent(request, pk) if pk else None
    wish = request.POST.get("do", "")
    if "steps" not in data:
        _begin(request, data, agent)
    graph_form.rearrange(data, wish)
    form, parts, graph = AgentForm(data, agent), GraphForm(data, Catalogue(project)), None
    try:
        graph = None if parts.problems else resolved(parts.drawn(), project)
    except ValidationError as error:
        parts.problems += [(parts.step.key, message) for message in error.messages]

    saving = wish == "review" or "save" in data
    if saving and not agent:
        _check_name(form, request)
    if "save" in data and graph and form.is_valid() and (saved := _save(request, form, graph, agent)):
        return redirect(saved)
    if not saving:
        for part in filter(None, (form, parts.step, parts.tool)):
            part.hush()
    inputs = InputsForm(data, project, parts.inputs)
    context = {
        "agent": agent,
        "latest": agent and agent.versions.first(),
        "form": form,
        "parts": parts,
        "graph": graph,
        "trial": inputs,
        "tabs": TABS,
        "tab": data["tab"] if data.get("tab") in TABS else "step",
        "added": wish.startswith("add:"),
        "reviewing": bool(saving and graph and "name" not in form.errors and data.get("save") != "draft"),
        "refused": saving and not graph,
        "roles": ROLES,
        "kinds": KINDS,
    }
    return render(request, "agents/editor/page.html", context | _tried(request, graph, inputs.inputs()))


@require_POST
@member(Role.EDITOR)
def discard(request: MemberRequest, pk: UUID) -> HttpResponse:
    agent = find_agent(request, pk)
    discard_draft(agent, actor=request.actor)
    messages.success(request, "Your draft is discarded.")
    return redirect(agent) if agent.versions.exists() else redirect("agents:list", agent.project.slug)


@require_POST
@member(Role.EDITOR)
def archive(request: MemberRequest, pk: UUID) -> HttpResponse:
    agent = find_agent(request, pk)
    archive_agent(agent, "undo" not in request.POST, actor=request.actor)
    if agent.archived_at:
        messages.success(request, "It has left the lists. Its versions and experiments stay.")
    return redirect(agent)


def _begin(request: MemberRequest, data: Data, agent: Agent | None) -> None:
    """From the version asked for, else this person's draft, else the latest version."""
    asked, latest = (asked_version(request, agent), agent.versions.first()) if agent else (None, None)
    put(data, "agent", {"base": latest.number if latest else 0})
    if agent and not asked and (draft := agent.drafts.filter(author=request.user).first()):
        put(data, "agent", {"base": draft.base, "origin": "your draft"})
        graph_form.fill(data, Graph.model_validate(draft.content))
    elif version := asked or latest:
        put(data, "agent", {"origin": f"v{version.number}"})
        graph_form.fill(data, version.graph)
    else:
        shelf = Shelf(request.actor.project)
        graph_form.start(data, usual_model(shelf) if shelf.providers else {})


def _tried(request: MemberRequest, graph: Graph | None, inputs: dict[str, Any]) -> dict[str, Any]:
    """A result was paid for, so the browser keeps it until the next. `shown` says what it was of."""
    of = fingerprint([graph and graph.fingerprint, inputs])
    if graph and request.POST.get("do") == "try":
        return {"tried": try_agent(graph, inputs, actor=request.actor), "shown": f"{of}-{token_hex(4)}"}
    shown = request.POST.get("shown", "") if "do" in request.POST else ""
    return {"shown": shown, "outdated": shown and not shown.startswith(of)}


def _check_name(form: AgentForm, request: MemberRequest) -> None:
    """Before the dialog opens, since the name is not in it."""
    wanted = Agent(project=request.actor.project, name=form.value("name") or "")
    try:
        with transaction.atomic():
            wanted.clean_fields()
            wanted.check_name()
    except ValidationError as error:
        form.blame("name", error.messages)


def _save(request: MemberRequest, form: AgentForm, graph: Graph, agent: Agent | None) -> Agent | None:
    actor, base = request.actor, form.value("base")
    try:
        with transaction.atomic():
            saved = agent or create_agent(form.value("name"), actor=actor)
            if request.POST["save"] == "draft":
                save_draft(saved, graph.content, base=base, actor=actor)
                said = "Your draft is saved. Experiments run only published versions."
            else:
                version, is_new = publish(saved, graph.content, form.value("note") or "", base=base, actor=actor)
                said = f"v{version.number} is published." if is_new else f"Nothing differs from v{version.number}."
    except ValidationError as error:
        for path, problems in refusals(error):
            form.blame(path, problems)
            if path == "base" and agent:  # the author has now been told, so publishing again goes through
                form.put({"base": agent.version().number})
        return None
    messages.success(request, said)
    return saved
