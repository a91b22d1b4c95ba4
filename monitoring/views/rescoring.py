"""Re-scoring history, as the Versions tab shows it."""

from typing import Any
from uuid import UUID

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from accounts.roles import Role
from evals.models import Eval
from evals.views.reading import find_eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from monitoring.actions.rescoring import cancel, put_off, rescore
from monitoring.models import Watch
from monitoring.models.watch import MAX_HOURS, MAX_RUNS
from monitoring.progress import progress_of, rescorings

USUAL_RUNS = 1000
HOURS = {"hours": 1, "days": 24}


class WindowForm(forms.Form):
    amount = forms.IntegerField(label="The last", min_value=1, max_value=MAX_RUNS)
    unit = forms.ChoiceField(label="Counted in", choices=[(unit, unit) for unit in ("runs", *HOURS)])

    @staticmethod
    def showing(runs: int | None, hours: int | None) -> dict[str, Any]:
        unit = "runs" if not hours else "hours" if hours % 24 else "days"
        return {"amount": hours // HOURS[unit] if hours else runs, "unit": unit}

    def clean(self) -> None:
        if (self.window()["last_hours"] or 0) > MAX_HOURS:
            self.add_error("amount", f"Re-scoring goes back up to {MAX_HOURS // 24} days.")

    def window(self) -> dict[str, Any]:
        amount, unit = self.cleaned_data.get("amount"), self.cleaned_data.get("unit")
        hours = amount * HOURS[unit] if amount and unit in HOURS else None
        return {"last_runs": amount if unit == "runs" else None, "last_hours": hours}


def rescoring_state(saved: Eval) -> dict[str, Any]:
    """One that waits for the go-ahead does not hide the one before it."""
    waiting = rescorings(saved).filter(job=None).first()
    started = rescorings(saved).exclude(job=None).first()
    return {"eval": saved, "waiting": waiting, "round": started, "progress": started and progress_of(started)}


@member(Role.EDITOR)
def start(request: MemberRequest, pk: UUID) -> HttpResponse:
    """In the side panel: first the window, then, if it is needed, the go-ahead."""
    saved = find_eval(request, pk)
    version, waiting = saved.version(), rescorings(saved).filter(job=None).first()
    if waiting and waiting.version != version:
        waiting = None
    watch = Watch.of(saved)
    runs, hours = (waiting.last_runs, waiting.last_hours) if waiting else (watch.rescore_runs, watch.rescore_hours)
    form = WindowForm(request.POST or None, initial=WindowForm.showing(runs or (None if hours else USUAL_RUNS), hours))
    if form.is_valid():
        with refusals_on(form):
            # The go-ahead counts only for the version and window whose estimate was shown.
            shown = waiting and {"last_runs": waiting.last_runs, "last_hours": waiting.last_hours}
            confirm = shown == form.window() and waiting is not None and request.POST.get("confirm") == str(waiting.pk)
            waiting = rescore(version, **form.window(), confirm=confirm, actor=request.actor)
            if waiting.job:  # wherever it was started, its progress is under Versions
                return HttpResponseClientRedirect(reverse("evals:versions", args=[saved.project.slug, saved.pk]))
    context = {"eval": saved, "version": version, "form": form, "waiting": waiting}
    return render(request, "monitoring/rescore.html", context)


@member(Role.EDITOR)
@require_POST
def stop(request: MemberRequest, pk: UUID) -> HttpResponse:
    cancel(find_eval(request, pk), actor=request.actor)
    return HttpResponseClientRefresh()


@member(Role.EDITOR)
@require_POST
def not_now(request: MemberRequest, pk: UUID) -> HttpResponse:
    put_off(find_eval(request, pk), actor=request.actor)
    return HttpResponseClientRefresh()
