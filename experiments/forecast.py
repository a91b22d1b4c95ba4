"""What calls would cost, before any is made."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from agents.models import AgentVersion
from evals.checks.base import ModelCheck
from evals.graph import nodes_of
from experiments.models import Column, Scorer
from prompts.models import PromptVersion
from providers.chat import Params, Reply
from providers.models import ModelType, Provider
from providers.prices import PriceList, estimate

CHARACTERS_PER_TOKEN = 4
ANSWER_TOKENS = 200  # assumed, unless a column's own limit is lower
JUDGE_PROMPT_TOKENS, JUDGE_ANSWER_TOKENS = 250, 80
CLIP_SECONDS = 30  # assumed of a row's audio
CLIP_TOKENS = 500
IMAGE_TOKENS = 1000  # assumed of an image, seen or drawn


@dataclass
class Forecast:
    calls: int = 0
    judge_calls: int = 0
    rescored: int = 0  # stored answers that are scored again
    known_cost: float = 0.0
    unpriced: list[str] = field(default_factory=list)  # the models that `known_cost` leaves out
    without_variables: list[str] = field(default_factory=list)  # prompts and agents that ask every row the same

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else self.known_cost

    def note_variables(self, version: PromptVersion | AgentVersion, count: int) -> None:
        if count and not version.variables and str(version) not in self.without_variables:
            self.without_variables.append(str(version))

    def add_scoring(self, column: Column, scorers: Sequence[Scorer], count: int, input_tokens: float) -> None:
        shown = JUDGE_PROMPT_TOKENS + input_tokens + answer_tokens(column.params)
        shown += IMAGE_TOKENS * column.makes_media
        for scorer in scorers:
            steps = [node.step for node in nodes_of(scorer.graph)]  # at most: a route may go round one
            for check in (step for step in steps if isinstance(step, ModelCheck)):
                for provider in Provider.objects.filter(pk=check.provider):
                    self.judge_calls += count
                    if check.model_type == ModelType.STT:
                        self.add(check.model, count, PriceList(provider).cost(check.model, usual_transcription()))
                    else:
                        self.price(provider, check.model, count, shown, JUDGE_ANSWER_TOKENS)

    def add_agreement(self, rule: dict[str, Any], columns: Sequence[Column], rows: int) -> None:
        if rule.get("match") == "judge":
            provider, model = agreement_judge(rule, columns[0])
            shown = JUDGE_PROMPT_TOKENS + sum(answer_tokens(column.params) for column in columns)
            self.judge_calls += rows
            self.price(Provider.objects.get(pk=provider), model, rows, shown, JUDGE_ANSWER_TOKENS)

    def price(self, provider: Provider, model: str, count: int, input_tokens: float, output_tokens: int) -> None:
        self.add(model, count, estimate(provider, model, round(input_tokens), output_tokens))

    def add(self, model: str, count: int, each: float | None) -> None:
        if each is not None:
            self.known_cost += count * each
        elif count and model not in self.unpriced:
            self.unpriced.append(model)


def agreement_judge(rule: dict[str, Any], first: Column) -> tuple[str, str]:
    """Its provider's id, and its model."""
    return rule["provider"] or str(first.provider_id), rule["model"] or first.model


def usual_transcription() -> Reply:
    units: dict[str, float] = {"input_audio_seconds": CLIP_SECONDS, "input_audio_tokens": CLIP_TOKENS}
    return Reply("", input_tokens=CLIP_TOKENS, output_tokens=ANSWER_TOKENS, units=units)


def mean_tokens(sent: Iterable[Any]) -> float:
    return fmean(len(json.dumps(one, ensure_ascii=False)) for one in sent) / CHARACTERS_PER_TOKEN


def answer_tokens(params: Params) -> int:
    return min(ANSWER_TOKENS, params.get("max_completion_tokens") or params.get("max_tokens") or ANSWER_TOKENS)
