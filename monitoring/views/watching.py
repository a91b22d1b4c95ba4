"""The Live scoring tab: whether the eval is at work, the go-ahead, and its settings."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.actor import Actor
from accounts.roles import Role
from evals import reach
from evals.models import Eval
from evals.views.reading import find_eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on
from evalsite.pages.live import Feed, Part
from monitoring.actions.watching import change_watch, give_go_ahead
from monitoring.estimate import daily_estimate
from monitoring.models import Watch
from monitoring.progress import backlog_of
from monitoring.traffic import a_day_ago
from monitoring.views.rescoring import WindowForm, rescoring_state
from traces.filters import Filter
from traces.listing import Place, page_of
from traces.views.filtering import FilterForm, query_of

CAPS = ("daily_cap", "daily_unpriced_calls")


class CapsForm(forms.Form):
    daily_cap = forms.FloatField(
        label="Daily spending cap ($)", min_value=0, help_text="Past it, results wait until midnight UTC."
    )
    daily_unpriced_calls = forms.IntegerField(
        label="Daily calls at an unknown price", min_value=1, help_text="For a model whose price is not known."
    )


def _caps_of(watch: Watch) -> dict[str, Any]:
    return {name: getattr(watch, name) for name in CAPS}


class SettingsForm(WindowForm):
    sampling = forms.FloatField(
        label="Share to score (%)",
        min_value=0.01,
        max_value=100,
        help_text="Decided by each one’s id, so the share is steady and the same ones are drawn again.",
    )

    def __init__(self, watch: Watch, data: QueryDict | None) -> None:
        initial = {"sampling": f"{watch.sampling * 100:g}", **self.showing(watch.rescore_runs, watch.rescore_hours)}
        super().__init__(data, initial=initial | _caps_of(watch))
        self.fields["amount"].required = False
        if watch.daily_cap is not None and not watch.needs_go_ahead:
            self.fields |= CapsForm().fields

    def changes(self) -> dict[str, Any]:
        given, (runs, hours) = self.cleaned_data, self.window().values()
        caps = {name: given[name] for name in CAPS if name in given}
        return {"sampling": given["sampling"] / 100, "rescore_runs": runs, "rescore_hours": hours, **caps}


@member(Role.VIEWER)
def live(request: MemberRequest, pk: UUID) -> HttpResponse:
    watch = Watch.of(find_eval(request, pk))
    posted = request.POST if request.method == "POST" else None
    form, conditions = SettingsForm(watch, posted), FilterForm.showing(watch.wanted)
    if posted is not None:
        conditions = FilterForm(watch.wanted.level, posted)
        if form.is_valid() and conditions.filter:
            with refusals_on(form):
                change_watch(watch.eval, filter=conditions.filter.to_json(), **form.changes(), actor=request.actor)
                messages.success(request, "Saved. It holds for traffic from now on.")
                return redirect(request.path)
    return _page(request, watch, form, conditions, CapsForm(initial=_caps_of(watch)))


def _page(
    request: MemberRequest, watch: Watch, form: SettingsForm, conditions: FilterForm, caps: CapsForm
) -> HttpResponse:
    context = {"eval": watch.eval, "form": form, "conditions": conditions, **live_state(watch)}
    if watch.needs_go_ahead and watch.eval.production:
        graph = watch.eval.production.graph
        context["caps"] = caps if reach.reaches_judge(graph) else None
        context |= {"estimate": daily_estimate(watch), "asks_people": reach.reaches_person(graph)}
    return render(request, "monitoring/live.html", context)


@member(Role.VIEWER)
def preview(request: MemberRequest, pk: UUID) -> HttpResponse:
    """Of the filter as it is typed."""
    project = request.actor.project
    conditions = FilterForm(Watch.of(find_eval(request, pk)).wanted.level, request.GET)
    context: dict[str, Any] = {"error": conditions.error}
    wanted: Filter | None = conditions.filter
    if wanted:
        context |= {
            "wanted": wanted,
            "count": wanted.queryset(project).filter(started_at__gte=a_day_ago()).count(),
            "items": page_of(project, wanted, Place(), 5).items,
            "query": query_of(wanted).urlencode(),
        }
    return render(request, "monitoring/preview.html", context)


@member(Role.EDITOR)
@require_POST
def switch(request: MemberRequest, pk: UUID) -> HttpResponse:
    with refusals_as_messages(request):
        change_watch(find_eval(request, pk), enabled="on" in request.POST, actor=request.actor)
    return redirect("monitoring:live", request.actor.project.slug, pk)


@member(Role.EDITOR)
@require_POST
def go_ahead(request: MemberRequest, pk: UUID, number: int) -> HttpResponse:
    saved, form = find_eval(request, pk), CapsForm(request.POST)
    if "daily_cap" in request.POST and not form.is_valid():
        watch = Watch.of(saved)
        return _page(request, watch, SettingsForm(watch, None), FilterForm.showing(watch.wanted), form)
    with refusals_as_messages(request):
        give_go_ahead(saved, version=number, **getattr(form, "cleaned_data", {}), actor=request.actor)
    return redirect("monitoring:live", request.actor.project.slug, pk)


def live_state(watch: Watch) -> dict[str, Any]:
    return {"watch": watch, "backlog": backlog_of(watch.eval)}


class Updates(Feed):
    def parts(self, actor: Actor, query: QueryDict, **arguments: Any) -> Iterable[Part]:
        saved = get_object_or_404(Eval, pk=arguments["pk"], project=actor.project)
        now = live_state(watch := Watch.of(saved))
        seen = watch.status, saved.production_id, watch.spent, watch.unpriced_calls, now["backlog"]
        yield Part("live-state", seen, "monitoring/live_state.html", lambda: now | {"eval": saved})
        if "rescoring" in query:
            state = rescoring_state(saved)
            yield Part("rescoring", state, "monitoring/rescoring_state.html", lambda: state)
