from collections.abc import Callable, Iterator
from datetime import date, datetime, time
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from accounts.models import Project, User
from accounts.roles import Role
from datasets.files.writing import write_csv
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window
from history import reading
from history.fields import json_text
from history.models import AuditEntry

EXPORTED = ("at", "actor", "action", "target", "target_id", "details")


class AuditFilter(forms.Form):
    """The one definition of the list, for the page, the API and the export. Days are the reader's."""

    q = forms.CharField(required=False, max_length=200)
    action = forms.CharField(required=False, help_text="A whole name, such as `key.created`, or its first part.")
    person = forms.IntegerField(required=False)
    since = forms.DateField(required=False)
    until = forms.DateField(required=False)

    def entries(self, project: Project) -> QuerySet[AuditEntry]:
        if not self.is_valid():
            raise ValidationError(self.errors.as_data())
        tests: dict[str, Callable[[Any], Q]] = {
            "q": lambda text: Q(target__icontains=text) | Q(actor__icontains=text) | Q(target_id=text),
            "action": lambda name: Q(action=name) | Q(action__startswith=f"{name}."),
            "person": lambda pk: Q(user=pk),
            "since": lambda day: Q(at__gte=_moment(day, time.min)),
            "until": lambda day: Q(at__lte=_moment(day, time.max)),
        }
        chosen = [tests[name](value) for name, value in self.cleaned_data.items() if value not in (None, "")]
        return AuditEntry.objects.filter(*chosen, project=project).order_by("-id")


@member(Role.VIEWER)
def audit(request: MemberRequest) -> HttpResponseBase:
    project, form = request.actor.project, AuditFilter(request.GET)
    entries = form.entries(project) if form.is_valid() else AuditEntry.objects.none()
    if form.is_valid() and request.GET.get("export") == "csv":
        return exported(entries, project)
    window = Window.of(entries.count(), request.GET)
    everything = AuditEntry.objects.filter(project=project)
    seen = list(everything.values_list("action", "user").distinct())
    kinds: dict[str, list[tuple[str, str]]] = {}
    for action in sorted({action for action, _ in seen}):
        kinds.setdefault(action.partition(".")[0], []).append((action, action.replace(".", " ").replace("_", " ")))
    context = {
        "form": form,
        "entries": [
            (one, reading.signer(one.actor), reading.phrase(one.action), reading.facts(one.details))
            for one in entries[window.slice]
        ],
        "window": window,
        "kinds": kinds,
        "people": User.objects.filter(pk__in={user for _, user in seen if user}).order_by("name"),
    }
    return render(request, "history/audit.html", context)


def exported(entries: QuerySet[AuditEntry], project: Project) -> StreamingHttpResponse:
    def rows() -> Iterator[list[Any]]:
        for at, *texts, details in entries.values_list(*EXPORTED).iterator():
            yield [at.isoformat(), *texts, json_text(details)]

    headers = {"Content-Disposition": f'attachment; filename="{project.slug}-audit.csv"'}
    return StreamingHttpResponse(write_csv(EXPORTED, rows()), content_type="text/csv; charset=utf-8", headers=headers)


def _moment(day: date, at: time) -> datetime:
    return timezone.make_aware(datetime.combine(day, at))
