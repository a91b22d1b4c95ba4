"""Testing an eval on one answer. Nothing is saved. A judge is really called, once, while the person waits."""

import asyncio
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import replace

from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError

from accounts.actor import Actor
from accounts.roles import Role
from evals.checks.base import Ask, quote
from evals.interpreter import Program
from evals.reach import providers_of
from evals.results import Result, Subject
from evals.scoring import Scoring
from providers.chat import CallError, Chat, Reply
from providers.failures import RequestError
from providers.link import Link
from providers.models import Provider
from providers.network import Network
from providers.prices import PriceList

SECONDS = 60


def try_out(scoring: Scoring, subject: Subject, *, actor: Actor, only: str = "", until: str = "") -> Result:
    """`only` is the id of the one step to run, and `until` that of the last."""
    actor.require(Role.EDITOR)
    for option, step in {"only": only, "until": until}.items():
        if step and step not in [one["id"] for one in scoring.graph["steps"]]:
            raise ValidationError({option: f"No step has the id {quote(step)}."})
    ask = asking(Provider.objects.filter(project=actor.project, pk__in=providers_of(scoring.graph)))
    program = Program(scoring.graph, scoring.mapping, scoring.threshold)
    return async_to_sync(program.run)(subject, ask, start=only, until=only or until)


def asking(providers: Iterable[Provider]) -> Ask:
    """One attempt a call, since a person is waiting."""
    links = {str(one.pk): (Link(one), PriceList(one)) for one in providers if not one.is_recorded}

    async def ask(provider_id: str, chat: Chat) -> Reply:
        if provider_id not in links:
            raise CallError("A provider of recorded answers cannot answer anything new.")
        link, prices = links[provider_id]
        try:
            async with aclosing(Network()) as network, asyncio.timeout(SECONDS):
                reply = await link.chat(network, chat)
        except RequestError as error:
            raise CallError(link.explain(error)) from None
        except TimeoutError:
            raise CallError(f"It did not answer within {SECONDS} seconds.") from None
        return replace(reply, cost=prices.cost(chat.model, reply))

    return ask
