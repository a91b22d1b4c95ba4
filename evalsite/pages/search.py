"""The search box (Ctrl-K): whatever in a project has a name, or an id that someone might paste."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from django.apps import apps
from django.db.models import Q
from django.db.models.functions import Length
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from accounts.actor import Actor
from accounts.models import Named
from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.navigation import SECTIONS, Section
from experiments.models import Experiment
from traces.models import Conversation, Run

EACH = 5
MAX_LENGTH = 200
PAGES = [section for sections in SECTIONS.values() for section in sections]
SHORTCUTS = [
    Section("New experiment", "plus", "experiments/new/", Role.EDITOR),
    Section("Import a dataset", "plus", "datasets/import/", Role.EDITOR),
    Section("New prompt", "plus", "prompts/new/", Role.EDITOR),
    Section("New agent", "plus", "agents/new/", Role.EDITOR),
    Section("New eval", "plus", "evals/new/", Role.EDITOR),
    Section("New alert rule", "plus", "alerts/rules/new/", Role.EDITOR),
    Section("Add a provider", "plus", "providers/add/", Role.ADMIN),
]


class Hit(NamedTuple):
    name: str
    kind: str
    icon: str
    address: str


@member(Role.VIEWER)
def search(request: MemberRequest) -> HttpResponse:
    actor, text = request.actor, request.GET.get("q", "")[:MAX_LENGTH].strip()
    hits = [*_places(actor, text), *_records(actor, text)] if text else [*_recent(actor), *_places(actor, "")]
    if text:
        hits.sort(key=lambda hit: not hit.name.casefold().startswith(text.casefold()))
        traces = f"{actor.project.get_absolute_url()}traces/?{urlencode({'search': text})}"
        hits.append(Hit(f"Search traces for “{text}”", "", "search", traces))
    return render(request, "search/hits.html", {"hits": hits})


def _places(actor: Actor, text: str) -> Iterator[Hit]:
    assert actor.user
    here = actor.project.get_absolute_url()
    pages = [one for one in (*PAGES, *SHORTCUTS) if actor.role.includes(one.role)]
    places = [Hit(page.label, "", page.icon, here + page.path) for page in pages]
    places += [Hit(one.name, "Project", "folder", one.get_absolute_url()) for one in actor.user.projects() if text]
    return (hit for hit in places if all(word in hit.name.casefold() for word in text.casefold().split()))


def _recent(actor: Actor) -> Iterator[Hit]:
    return _hits(actor, Experiment.objects.filter(project=actor.project, archived_at=None).order_by("-created_at")[:3])


def _records(actor: Actor, text: str) -> Iterator[Hit]:
    named = Q(*(Q(name__icontains=word) for word in text.split()))
    matching = named | Q(id__istartswith=text) if len(text) >= 8 else named  # pages show an id's first eight characters
    models: list[Any] = [*(model for model in apps.get_models() if issubclass(model, Named)), Experiment]
    for model in models:
        found = model.objects.filter(matching, project=actor.project)
        yield from _hits(actor, found.order_by(Length("name"), "-created_at")[:EACH])
    for run in Run.objects.filter(project=actor.project, trace_id=text.lower().replace("-", "")):
        run.project = actor.project
        yield Hit(run.name or run.trace_id, "Trace", "list-tree", run.get_absolute_url())
    for conversation in Conversation.objects.filter(project=actor.project, name=text):
        conversation.project = actor.project
        yield Hit(text, "Conversation", "messages-square", conversation.get_absolute_url())


def _hits(actor: Actor, records: Iterable[Any]) -> Iterator[Hit]:
    for record in records:
        record.project = actor.project
        address = record.get_absolute_url()
        path = address.removeprefix(actor.project.get_absolute_url())
        section = next((page for page in PAGES if page.holds(path)), PAGES[0])
        archived = ", archived" if getattr(record, "archived_at", None) else ""
        yield Hit(record.name, record._meta.verbose_name.capitalize() + archived, section.icon, address)
