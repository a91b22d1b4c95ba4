from dataclasses import asdict
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render

from accounts.roles import Role
from evals import reach
from evals.actions import save_eval
from evals.checks.base import LocalCheck
from evals.graph import Graph, Problem
from evals.mapping import FACTS
from evals.models import Eval, EvalVersion
from evals.scoring import Scoring, drawing_of, resolve_graph
from evals.steps import KINDS
from evals.trial import try_out
from evals.views.catalogue import Catalogue
from evals.views.editing import graph_form
from evals.views.editing.graph_form import GraphForm
from evals.views.editing.trial_form import TrialForm, recall, remember
from evals.views.parts import Data, Part, TextField, posted, put
from evals.views.picture import picture_of
from evals.views.reading import asked_version, find_eval
from evals.views.versions import announce, promote
from evalsite.pages.access import MemberRequest, member
from history.fields import json_text
from history.fingerprint import fingerprint
from history.validating import refusals
from traces.spans import Level

OFFERED_STEPS = [
    ("filter", "Filter"),
    ("contains", "Check"),
    ("python", "Python"),
    ("judge", "Judge"),
    ("human", "Human review"),
    ("verdict", "Verdict"),
]
FILTER_FIELDS = ["output", "input", "tool_calls", "name", "kind", "agent", "model", "status", "user", "tokens"]
FILTER_FIELDS += [name for name in FACTS if name not in ("fields", "steps")]
LEVELS = "A run is one request, and a span one step of it. An experiment's answer counts as a span."
NOTE = "This is the version’s note."


class EvalForm(Part):
    def __init__(self, data: Data, saved: Eval | None) -> None:
        super().__init__(data, "eval")
        if not saved:
            self.add("name", forms.CharField, "Name", "final-answer", required=True)
            self.add_choice("level", "Scores each", Level.choices, Level.SPAN, help_text=LEVELS)
        self.level = saved.level if saved else self.typed("level")
        self.add("required", forms.BooleanField, "In experiments, a cell passes only if this does")
        self.add("note", TextField, "What changed, and why?", NOTE, max_length=10_000, widget=forms.Textarea)


@member(Role.EDITOR)
def edit(request: MemberRequest, pk: UUID | None = None) -> HttpResponse:
    """Makes an eval, or the next version of one."""
    project, data = request.actor.project, posted(request.POST)
    saved = find_eval(request, pk) if pk else None
    start = (asked_version(request, saved) or saved.latest) if saved else None
    wish = request.POST.get("do", "review" if request.POST else "")
    if "steps" not in data:
        _begin(data, start, request.GET.get("check", ""))
        if trace := posted(request.GET).get("trace"):
            put(data, "test", {"source": "trace", "search": trace})
            data["tab"] = "test"
    graph_form.rearrange(data, wish)
    catalogue = Catalogue(project)
    form, steps = EvalForm(data, saved), GraphForm(data, catalogue)
    graph, problems, scoring = steps.graph() | {"required": bool(form.value("required"))}, steps.problems, None
    try:
        scoring = None if problems else resolve_graph(project, graph)
    except ValidationError as error:
        problems = [Problem(steps.selected.step_id, message) for message in error.messages]

    saving = wish == "review" or "save" in data
    if saving and not saved:
        _check_name(form, request)
    if "save" in data and scoring and form.is_valid() and (version := _save(request, form, graph, saved)):
        return promote(request, version) if data["save"] == "production" else announce(request, version, "evals:edit")
    trial = TrialForm(data, project, form.level, steps.nodes)
    if not saving:
        form.hush()
    if not saving and not wish.startswith("test"):
        steps.selected.options.hush()
    context = _tested(request, scoring, steps, trial, wish) if scoring else {}
    result = context.get("result")
    diagram = picture_of(
        steps.nodes,
        lambda node: {"wish": f"select:{steps.key_of(node.id)}", "current": node.id == steps.selected.step_id},
        troubled=[problem.step for problem in problems],
        path=result.path if result else (),
    )
    context |= {
        "eval": saved,
        "start": start,
        "form": form,
        "steps": steps,
        "step": steps.selected,
        "trial": trial,
        "diagram": diagram,
        "scoring": scoring,
        "problems": [(steps.key_of(problem.step), problem.message) for problem in problems],
        "tab": wish.removeprefix("tab:") if wish.startswith("tab:") else data.get("tab", "step"),
        "tabs": {"step": "Step", "test": "Test"},
        "added": wish.startswith("add:"),
        "reviewing": bool(saving and scoring and set(form.errors) <= {"note", "__all__"}),
        "refused": saving and bool(problems),
        "unsaved": json_text({"graph": json_text(graph)}),
        "catalogue": catalogue,
        "offered_steps": OFFERED_STEPS,
        "filter_fields": FILTER_FIELDS,
    }
    return render(request, "evals/editor/page.html", context)


def _begin(data: Data, start: EvalVersion | None, kind: str) -> None:
    put(data, "eval", {"required": start.defaults["required"] if start else True})
    if start:
        graph_form.fill(data, drawing_of(start))
    else:
        graph_form.start(data, kind if kind in KINDS else "exact_match")


def _tested(request: MemberRequest, scoring: Scoring, steps: GraphForm, trial: TrialForm, wish: str) -> dict[str, Any]:
    """A lone check is free and instant, so it runs as the form is filled in. Anything else waits to be asked."""
    instant = steps.simple and isinstance(steps.selected.step, LocalCheck)
    context: dict[str, Any] = {"instant": instant, "calls_a_model": reach.reaches_judge(scoring.graph)}
    if (subject := trial.subject()) is None:
        return context
    of = fingerprint([scoring.fingerprint, [node.id for node in steps.nodes], asdict(subject)])
    if wish.startswith("test:") or (instant and trial.filled):
        part = {name: steps.selected.step_id for name in ("only", "until") if wish == f"test:{name}"}
        result = try_out(scoring, subject, actor=request.actor, **part)
    elif (recalled := recall(request.POST.get("remembered", ""), of)) is None:
        return context | {"runnable": True}
    else:
        result = recalled
    titles = {node.id: node.title for node in steps.nodes}
    return context | {
        "runnable": True,
        "result": result,
        "path": result.named_path(titles),
        "remembered": remember(result, of),
    }


def _check_name(form: EvalForm, request: MemberRequest) -> None:
    """Before the dialog opens, since the name is not in it."""
    wanted = Eval(name=form.value("name") or "")
    try:
        wanted.clean_fields(exclude=["project"])
    except ValidationError as error:
        form.blame("name", error.messages)
    if Eval.objects.filter(project=request.actor.project, name=wanted.name).exists():
        form.blame("name", ["An eval has this name already. Open it to add a version."])


def _save(request: MemberRequest, form: EvalForm, graph: Graph, saved: Eval | None) -> EvalVersion | None:
    name, note = saved.name if saved else form.value("name"), (form.value("note") or "").strip()
    try:
        return save_eval(name, graph=graph, level=form.level, note=note, actor=request.actor)
    except ValidationError as error:
        for path, problems in refusals(error):
            form.blame(path, problems)
        return None
