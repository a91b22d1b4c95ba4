"""The buttons of an experiment's page. Each calls one action, and goes back with its refusal if it has one."""

from collections.abc import Callable
from functools import wraps
from uuid import UUID

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, View, member
from experiments.actions import control
from experiments.actions.rerun import rerun
from experiments.actions.rescore import Like, rescore_like
from experiments.lookup import find_revision
from experiments.models import Experiment


def command(act: Callable[[MemberRequest, Experiment], str | None]) -> View:
    """`act` may return the address to go to next."""

    @member(Role.EDITOR)
    @require_POST
    @wraps(act)
    def view(request: MemberRequest, pk: UUID) -> HttpResponse:
        experiment = find_revision(request.actor.project, pk).experiment
        here, target = experiment.get_absolute_url(), None
        try:
            target = act(request, experiment)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        if not request.htmx:
            return HttpResponseRedirect(target or here)
        return HttpResponseClientRedirect(target) if target else HttpResponseClientRefresh()

    return view


@command
def stop(request: MemberRequest, experiment: Experiment) -> None:
    control.stop(experiment, actor=request.actor)


@command
def run_again(request: MemberRequest, experiment: Experiment) -> None:
    rerun(experiment, request.GET.dict(), actor=request.actor)


@command
def rescore(request: MemberRequest, experiment: Experiment) -> str:
    like = find_revision(request.actor.project, Like.read({"like": request.POST.get("like")}).like).experiment
    rescored = rescore_like(experiment, like, actor=request.actor)
    messages.info(request, f"The stored answers are being scored as those of {like} were. No model is asked again.")
    return rescored.get_absolute_url()


@command
def pin(request: MemberRequest, experiment: Experiment) -> None:
    control.pin(experiment, "undo" not in request.GET, actor=request.actor)


@command
def archive(request: MemberRequest, experiment: Experiment) -> None:
    control.archive(experiment, "undo" not in request.GET, actor=request.actor)


@command
def delete(request: MemberRequest, experiment: Experiment) -> str:
    control.delete(experiment, actor=request.actor)
    messages.success(request, f"Deleted {experiment}.")
    return reverse("experiments:list", args=[request.actor.project.slug])
