"""Made-up traffic for the sample task, with the model's recorded answers, and an eval that watches it."""

import csv
import json
import random
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.actor import Actor
from analysis.actions.exams import start_exam
from datasets.actions.importing import import_file
from datasets.examples import Options
from datasets.models import Dataset
from evals.actions import save_eval, set_production
from evalsite.demo import sample
from monitoring.actions.rescoring import rescore
from monitoring.actions.watching import change_watch, give_go_ahead
from prompts.templating import compile_messages
from providers.chat import Chat, Reply
from traces.actions.intake import store_spans
from traces.spans import SentSpan

EVAL, ROOT, LABELLED = "Order number is real", "Route ticket (sample)", "Judged answers (model-labelled)"
RUNS, DAYS = 256, 6
DAYS_OF_V2, DAYS_RESCORED = 2, 4

IN_TICKET = """def evaluate(input, output):
    answer = output.strip()
    return answer == "none" or answer in input
"""
NOT_ANOTHER_NUMBER = """import re

def evaluate(input, output):
    return output.strip() not in re.findall(r"(?i)(?:invoice|card|zip code)\\D{0,12}(\\d+)", input)
"""
A_NUMBER = """import re

def evaluate(input, output):
    answer = output.strip()
    return answer == "none" or (len(answer) == 5 and answer in re.findall(r"\\d+", input))
"""


def _step(name: str, kind: str, routes: dict[str, str] | None = None, **options: Any) -> dict[str, Any]:
    return {"id": name, "name": name, "kind": kind, "options": options, "routes": routes or {}}


SECOND_VERSION = [
    _step("Five digits from the ticket", "python", {"pass": "Not another number", "fail": "Fail"}, code=A_NUMBER),
    _step("Not another number", "python", {"pass": "Pass", "fail": "Ask a person"}, code=NOT_ANOTHER_NUMBER),
    _step(
        "Ask a person",
        "human",
        {"yes": "Pass", "no": "Fail"},
        question="Is this the order number?",
        choices=["yes", "no"],
    ),
    *(_step(verdict, "verdict", verdict=verdict.lower()) for verdict in ("Pass", "Fail")),
]


@transaction.atomic
def load_traffic(replies: Mapping[str, Reply], actor: Actor) -> None:
    """Version 1 of the prompt answers it all. Version 2 of the eval takes over, and re-scores some of the past."""
    rows, now = list(csv.DictReader(sample.TICKETS.read_text().splitlines())), timezone.now()
    prompt = next(iter(sample.VERSIONS.values()))
    chats = [Chat(sample.MODEL, compile_messages(prompt, row), sample.PARAMS) for row in rows]
    chance = random.Random(1)
    tickets = chance.sample(chats * (RUNS // len(chats)), RUNS)
    starts = sorted(now - timedelta(days=chance.uniform(0.001, DAYS)) for _ in tickets)
    earlier: list[SentSpan] = []
    later: list[SentSpan] = []
    for number, (chat, start) in enumerate(zip(tickets, starts, strict=True)):
        spans = _spans(chat, replies[chat.fingerprint], start, f"ticket-{number // 2 + 1}", chance)
        (later if now - start < timedelta(days=DAYS_OF_V2) else earlier).extend(spans)

    first = save_eval(
        EVAL, check={"check": "python", "code": IN_TICKET}, note="The answer is in the ticket", actor=actor
    )
    change_watch(first.eval, filter={"conditions": [{"field": "span_name", "value": ROOT}]}, actor=actor)
    set_production(first, actor=actor)
    store_spans(earlier, actor=actor)
    note = "Want five digits, and ask a person about invoices, cards and zip codes"
    second = save_eval(EVAL, graph={"steps": SECOND_VERSION}, note=note, actor=actor)
    give_go_ahead(set_production(second, actor=actor), version=second.number, actor=actor)
    rescore(second, last_hours=24 * DAYS_RESCORED, confirm=True, actor=actor)
    store_spans(later, actor=actor)

    labelled = _labelled(rows, [replies[chat.fingerprint].text.strip() for chat in chats], actor)
    for version in (first, second):
        start_exam(version, labelled, output="output", label="right_verdict", actor=actor)


def _labelled(rows: list[dict[str, str]], answers: list[str], actor: Actor) -> Dataset:
    lines = (
        json.dumps(
            {
                "ticket": row["ticket"],
                "output": answer,
                "right_verdict": "pass" if answer == row["order_number"] else "fail",
            }
        )
        for row, answer in zip(rows, answers, strict=True)
    )
    return import_file("\n".join(lines).encode(), "judged.jsonl", LABELLED, Options(), actor=actor).dataset


def _spans(chat: Chat, reply: Reply, start: datetime, session: str, chance: random.Random) -> Iterator[SentSpan]:
    """As OpenInference writes them: a model's call and, if it found a number, a tool's, under one root."""
    trace, root = chance.randbytes(16).hex(), chance.randbytes(8).hex()
    ticket, answer = chat.messages[-1]["content"], reply.text.strip()
    answered = start + timedelta(milliseconds=reply.latency_ms or 0)
    end = answered + timedelta(milliseconds=chance.uniform(30, 120) if answer.isdecimal() else 2)

    def span(name: str, kind: str, times: tuple[datetime, datetime], attributes: dict[str, Any]) -> SentSpan:
        ids = (root, "") if name == ROOT else (chance.randbytes(8).hex(), root)
        return SentSpan(trace, *ids, name, *times, attributes | {"openinference.span.kind": kind}, False, "")

    call = {"llm.model_name": sample.MODEL, "llm.token_count.prompt": reply.input_tokens}
    call["llm.token_count.completion"] = reply.output_tokens
    for side, messages in {"input": chat.messages, "output": [{"role": "assistant", "content": answer}]}.items():
        for place, message in enumerate(messages):
            call |= {f"llm.{side}_messages.{place}.message.{key}": value for key, value in message.items()}
    yield span("find-order-number", "LLM", (start, answered), call)
    if answer.isdecimal():
        found = "found" if len(answer) == 5 and answer in ticket else "no such order"
        yield span("look_up_order", "TOOL", (answered, end), {"input.value": answer, "output.value": found})
    yield span(ROOT, "AGENT", (start, end), {"input.value": ticket, "output.value": answer, "session.id": session})
