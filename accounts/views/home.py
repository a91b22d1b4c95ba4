"""A project's home: the steps to a first experiment, and after that what waits, what runs and what was found."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db.models import Count, Max
from django.http import HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse

from accounts.actor import Actor
from accounts.roles import Role
from alerts.models import Rule
from datasets.models import Dataset
from datasets.selection import with_proposals
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.live import Part
from experiments.models import Experiment
from experiments.views.listing import ListUpdates, runs_in_progress, summaries
from jobs.models import Job, Status
from monitoring.actions.grading import open_questions
from promotions.views.listing import waiting_for
from prompts.models import Draft, PromptVersion
from providers.models import Provider


class Step(NamedTuple):
    title: str
    about: str
    path: str
    role: Role
    done: bool


class Waiting(NamedTuple):
    icon: str
    title: str
    about: str
    address: str


@member(Role.VIEWER)
def home(request: MemberRequest) -> HttpResponse:
    actor = request.actor
    context: dict[str, object] = {"waiting": [*_firing(actor), *_waiting_for(actor)]}
    if Experiment.objects.filter(project=actor.project).exists():
        context |= {"runs": runs_in_progress(actor)} | _verdicts(actor)
    else:
        steps = _first_steps(actor)
        context["steps"] = [(step, actor.role.includes(step.role)) for step in steps]
        context["next_step"] = next(step for step in steps if not step.done)
    return render(request, "accounts/home.html", context)


class HomeUpdates(ListUpdates):
    def parts(self, actor: Actor, query: QueryDict, **arguments: Any) -> Iterator[Part]:
        yield from super().parts(actor, QueryDict())
        finished = Job.objects.filter(project=actor.project).aggregate(Count("finished_at"), Max("finished_at"))
        yield Part("verdicts", finished, "accounts/verdicts.html", lambda: _verdicts(actor))


def _verdicts(actor: Actor) -> dict[str, Any]:
    completed = Experiment.objects.filter(project=actor.project, archived_at=None, latest__job__status=Status.COMPLETED)
    return {"summaries": summaries(completed.whole().order_by("-created_at")[:8])}


def _first_steps(actor: Actor) -> list[Step]:
    provider = Provider.objects.filter(project=actor.project).exists()
    dataset = Dataset.objects.filter(project=actor.project).exists()
    prompt = PromptVersion.objects.filter(prompt__project=actor.project).order_by("created_at").last()
    return [
        Step("Add a provider", "Where your models run, hosted or your own.", "providers/add/", Role.ADMIN, provider),
        Step(
            "Import a dataset",
            "A file of inputs, and the answers you expect.",
            "datasets/import/",
            Role.EDITOR,
            dataset,
        ),
        Step(
            "Write a prompt",
            "Optional: rows can also go to a model as they are.",
            "prompts/new/",
            Role.EDITOR,
            bool(prompt),
        ),
        Step(
            "Run an experiment",
            "Run again after a change to see what got worse.",
            f"experiments/new/?prompt={prompt.prompt_id}" if prompt else "experiments/new/",
            Role.EDITOR,
            False,
        ),
    ]


def _firing(actor: Actor) -> list[Waiting]:
    address = reverse("alerts:list", args=[actor.project.slug])
    rules = Rule.objects.filter(project=actor.project, firing_since__isnull=False)[:10]
    return [Waiting("bell-ring", f"Firing: {rule}", rule.condition, address) for rule in rules]


def _waiting_for(actor: Actor) -> Iterator[Waiting]:
    if not actor.role.includes(Role.GRADER):
        return
    if questions := open_questions(actor).count():
        yield Waiting(
            "clipboard-check", "Grading", f"{questions:,} to grade", f"{actor.project.get_absolute_url()}grading/"
        )
    for dataset, count in with_proposals(actor.project):
        yield Waiting(
            "tags", dataset.name, f"{count:,} proposed labels to review", f"{dataset.get_absolute_url()}proposals/"
        )
    if not actor.role.includes(Role.EDITOR):
        return
    for review in waiting_for(actor)[:10]:
        yield Waiting(
            "git-pull-request", str(review), f"{review.author_name} asks for approval", review.get_absolute_url()
        )
    drafts = Draft.objects.filter(prompt__project=actor.project, author=actor.user).select_related("prompt__project")
    for draft in drafts.defer("messages", "params")[:10]:
        address = f"{draft.prompt.get_absolute_url()}edit/"
        yield Waiting("file-pen-line", draft.prompt.name, "Your draft is not published", address)
