from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from accounts.roles import Role
from evals.checks import GROUPS, Check
from evals.checks.base import TEXT
from evals.checks.figures import Cost, Latency, Reported
from evals.views.parts import posted
from evalsite.pages.access import MemberRequest, member
from experiments.actions.edit import edit as apply_edit
from experiments.actions.launch import launch
from experiments.changes import change_to
from experiments.columns import answerer_of
from experiments.forecast import ANSWER_TOKENS, CLIP_SECONDS
from experiments.models import Experiment
from experiments.naming import experiment_name
from experiments.preview import preview
from experiments.resolving import ANSWERS
from experiments.scope import metadata_names
from experiments.spec import MAX_COLUMNS, MAX_SCORERS
from experiments.views.setup.arranging import addable, fill, follow_type, rearrange
from experiments.views.setup.form import STEPS, Problem, Setup
from experiments.views.setup.run_form import NewRunForm, RunForm, usable_datasets
from experiments.views.setup.shelf import Shelf
from experiments.views.setup.starting import asked_for, edit_spec, fresh_spec, has_expected, repeat_spec, with_contains

RUN = "run"
SUGGEST = "suggest"  # the dataset was changed before anything else, so the rest starts again from what suits it


@member(Role.EDITOR)
def new(request: MemberRequest) -> HttpResponse:
    project, wish = request.actor.project, _wish(request)
    shelf, datasets = Shelf(project), usable_datasets(project)
    if not datasets or not (shelf.providers or shelf.services):
        return render(request, "experiments/setup/first.html", {"datasets": datasets, "providers": shelf.providers})

    context: dict[str, Any] = {}
    untouched = wish == SUGGEST or (request.method == "GET" and "from" not in request.GET)
    if untouched:
        query = request.GET.copy()
        query.update({"dataset": request.POST.get("run-dataset", "")} if wish else {})
        data = fill(fresh_spec(query, datasets, shelf), shelf)
    elif request.method == "POST":
        data = posted(request.POST)
    else:
        source = asked_for(Experiment.objects.whole().filter(project=project), request.GET.get("from", ""))
        if source.dataset not in datasets:
            messages.error(request, f"{source.dataset} is archived. Unarchive it to run on it again.")
            return redirect(source)
        spec, moved = repeat_spec(source, shelf)
        data, context = fill(spec, shelf), {"source": source, "moved": moved}
    run = NewRunForm(data, datasets, shelf.provider_choices)
    if untouched:
        run.fields["dataset"].widget.attrs["data-wish"] = SUGGEST
    if follow_type(data, run.experiment_type, shelf, run.dataset) and wish == RUN:
        wish = ""  # nobody has seen the new columns yet
    context["added"] = rearrange(data, wish, shelf, run.experiment_type, run.dataset)
    setup, foreseen = Setup(run, shelf), None

    with setup.refusals():
        foreseen = preview(project, setup.spec())
        if wish == RUN and not setup.problems():
            return redirect(launch(setup.spec(), actor=request.actor))
    run.suggest(foreseen.name if foreseen else experiment_name(run.dataset.name, [], timezone.now()))
    if foreseen:
        context |= {"preview": foreseen, "forecast": foreseen.forecast}
        context["requests"] = list(zip(foreseen.columns, foreseen.requests, strict=True))
        context["unchecked"] = [one for one in foreseen.scorers if one.reads_expected and not one.judge]
        context["lacks_expected"] = context["unchecked"] and not has_expected(run.dataset)
    step = request.POST.get("step", "1" if "guided" in request.GET else "0")
    return _show(request, "new", setup, shelf, context | _walk(step, wish, setup.problems()))


@member(Role.EDITOR)
def edit(request: MemberRequest, pk: UUID) -> HttpResponse:
    project, wish = request.actor.project, _wish(request)
    experiment, shelf = get_object_or_404(Experiment.objects.whole(), pk=pk, project=project), Shelf(project)
    if request.method == "POST":
        data = posted(request.POST)
    else:
        spec = edit_spec(experiment)
        data = fill(with_contains(spec) if "contains" in request.GET else spec, shelf)
    snapshot, type_ = experiment.snapshot, experiment.type
    context: dict[str, Any] = {"experiment": experiment, "added": rearrange(data, wish, shelf, type_, snapshot)}
    setup = Setup(RunForm(data, snapshot, type_), shelf, metadata_names(experiment.current))

    with setup.refusals():
        change = change_to(experiment, setup.spec())
        if wish == RUN and not setup.problems():
            return redirect(apply_edit(experiment, setup.spec(), actor=request.actor))
        first = snapshot.rows[0].values
        requests = [(column, answerer_of(column, snapshot).request(first)) for column in change.added]
        context |= {"change": change, "forecast": change.forecast, "requests": requests}
    return _show(request, "edit", setup, shelf, context | {"insisted": wish == RUN})


def scorer_offers(setup: Setup, shelf: Shelf, external: bool = False) -> dict[str, Any]:
    """For experiments/setup/scorers.html. Only ingested outputs report scores of their own."""
    tools = external or any(column.offers_tools for column in setup.columns)
    answers = ANSWERS.get(setup.run.experiment_type, TEXT)
    groups = {
        name: [(one.kind, one.label, one.summary) for one in group if external or _suits(one, answers)]
        for name, group in GROUPS.items()
    }
    return {
        "checks": [(name, checks) for name, checks in groups.items() if checks],
        "evals": [(saved, saved.why_not(tools=tools)) for saved in shelf.evals.values()],
        "room_for_scorer": len(setup.scorers) < MAX_SCORERS,
    }


def _suits(check: type[Check], answers: str) -> bool:
    return check is not Reported and (answers in check.takes or check in (Cost, Latency))


def _wish(request: MemberRequest) -> str:
    """What the button that was pressed asks for. Only the main one has no name."""
    return request.POST.get("do", RUN) if request.method == "POST" else ""


def _walk(posted_step: str, wish: str, problems: list[Problem]) -> dict[str, Any]:
    """The step to show, 0 being all on one page. Nobody gets past a step that has a problem."""
    numbers = {str(number): number for number in range(len(STEPS) + 1)}
    step, verb, target = numbers.get(posted_step, 0), *wish.partition(":")[::2]
    blocked = min((problem.step for problem in problems), default=len(STEPS))
    wanted = numbers.get(target, 0) if verb == "step" else step
    insisted = wish == RUN or wanted > max(step, blocked)
    shown = min(wanted, blocked) if step and insisted else wanted
    return {"step": shown, "steps": STEPS, "insisted": insisted, "turned": verb == "step" and not insisted}


def _show(request: MemberRequest, page: str, setup: Setup, shelf: Shelf, context: dict[str, Any]) -> HttpResponse:
    problems, step = setup.problems(), context.get("step")
    if not context["insisted"]:
        setup.hush()
    external = "experiment" in context and context["experiment"].external
    return render(
        request,
        f"experiments/setup/{page}.html",
        context
        | {
            "setup": setup,
            "run": setup.run,
            "sound": not problems,
            "problems": [problem for problem in problems if not step or problem.step <= step],
            **scorer_offers(setup, shelf, external),
            "room_for_column": len(setup.columns) < MAX_COLUMNS,
            "addable": addable(shelf),
            "answer_tokens": ANSWER_TOKENS,
            "clip_seconds": CLIP_SECONDS,
        },
    )
