"""Testing an eval on one answer. Nothing is saved. A judge is really called, while the person waits."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing

from asgiref.sync import async_to_sync, sync_to_async
from django.core.exceptions import ValidationError

from accounts.actor import Actor
from accounts.roles import Role
from evals.checks.base import Ask, quote
from evals.interpreter import Program
from evals.reach import providers_of
from evals.results import Result, Subject
from evals.scoring import Scoring
from jobs.guest import Guest
from providers.caller import Caller
from providers.calls import Call
from providers.chat import CallError, Reply
from providers.models import Provider

SECONDS = 60


def try_out(scoring: Scoring, subject: Subject, *, actor: Actor, only: str = "", until: str = "") -> Result:
    """`only` is the id of the one step to run, and `until` that of the last."""
    actor.require(Role.EDITOR)
    for option, step in {"only": only, "until": until}.items():
        if step and step not in [one["id"] for one in scoring.graph["steps"]]:
            raise ValidationError({option: f"No step has the id {quote(step)}."})
    ask = asking(list(Provider.objects.filter(project=actor.project, pk__in=providers_of(scoring.graph))))
    program = Program(scoring.graph, scoring.mapping, scoring.threshold)
    return async_to_sync(program.run)(subject, ask, start=only, until=only or until)


def asking(providers: Sequence[Provider]) -> Ask:
    """Within each provider's cap, and for only as long as a person would wait."""

    async def ask(provider_id: str, call: Call) -> Reply:
        guest = Guest()
        caller = await sync_to_async(Caller)(guest, providers)
        try:
            async with aclosing(guest.commons), asyncio.timeout(SECONDS):
                return await caller.call(provider_id, call)
        except TimeoutError:
            raise CallError(f"It did not answer within {SECONDS} seconds. {guest.waiting}".strip()) from None

    return ask
