"""Trying a scorer on one typed answer. Nothing is saved. A judge is really called, once, while the person waits."""

import asyncio
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from asgiref.sync import async_to_sync

from accounts.actor import Actor
from accounts.roles import Role
from evals.interpreter import Program
from evals.reach import providers_of
from evals.results import Result, Subject
from evals.scoring import resolve
from providers.chat import CallError, Chat, Reply
from providers.failures import RequestError
from providers.link import Link
from providers.models import Provider
from providers.network import Network
from providers.prices import PriceList

SECONDS = 60


def try_scorer(spec: Any, subject: Subject, *, actor: Actor) -> Result:
    actor.require(Role.EDITOR)
    scoring = resolve(actor.project, spec, None)
    judges = Provider.objects.filter(pk__in=providers_of(scoring.graph))
    links = {str(judge.pk): (Link(judge), PriceList(judge)) for judge in judges if not judge.is_recorded}

    async def ask(provider_id: str, chat: Chat) -> Reply:
        if provider_id not in links:
            raise CallError("A provider of recorded answers cannot judge a new one.")
        link, prices = links[provider_id]
        try:
            async with aclosing(Network()) as network, asyncio.timeout(SECONDS):
                reply = await link.chat(network, chat)
        except RequestError as error:
            raise CallError(link.explain(error)) from None
        except TimeoutError:
            raise CallError(f"It did not answer within {SECONDS} seconds.") from None
        return replace(reply, cost=prices.cost(chat.model, reply))

    return async_to_sync(Program(scoring.graph, scoring.mapping, scoring.threshold).run)(subject, ask)
