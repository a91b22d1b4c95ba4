"""A chat model, on a prompt version or on the raw row."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from datasets.values import ROW_PARAMS, is_chat, user_turn
from experiments.columns.base import Answerer, Facet, Means, Values
from experiments.columns.fields import input_names, keys_of, listed, variable_keys
from experiments.columns.made import Made
from experiments.forecast import IMAGE_TOKENS, Forecast, answer_tokens, mean_tokens
from experiments.models import Column
from experiments.spec import ColumnSpec
from history.validating import within
from media.references import parse
from prompts.models import Prompt, PromptVersion
from prompts.templating import compile_messages
from providers.chat import Chat, Params
from providers.formats import check_carried
from providers.formats.reading import objects_of
from providers.models import Provider
from providers.params import check_params

CONVERSATION = "messages"


class Llm(Answerer[Chat]):
    takes = ("prompt", "version", "provider", "model", "params", "inputs")
    noun = "A model in an LLM experiment"

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        if not spec.provider:
            raise ValidationError({"provider": "Name a provider, or else an agent or a service."})
        provider = Provider.find(project, spec.provider, "provider")
        version = prompt_version(project, spec.prompt, spec.version)
        model = spec.model or (version.model if version else "")
        if not model:
            raise ValidationError({"model": "Name a model."})
        with within("params"):
            params = check_params((version.params if version else {}) | spec.params)
            check_carried(provider, params)
        if version and spec.inputs:
            raise ValidationError({"inputs": "A prompt's variables decide what is sent, so leave this out."})
        if version:
            reads = variable_keys(version, version.variables, table, "prompt")
        else:
            reads = _raw_inputs(spec.inputs, table, base, params)
        return Column(
            provider=provider, model=model, prompt_version=version, params=params, inputs=spec.inputs, reads=reads
        )

    def spec(self) -> dict[str, Any]:
        column = self.column
        spec = {
            "provider": str(column.provider_id),
            "model": column.model,
            "params": column.params,
            "inputs": column.inputs,
        }
        if version := column.prompt_version:
            # A parameter that the version sets and this column does not is unset by naming it.
            params = column.params | {name: None for name in version.params if name not in column.params}
            return spec | {"prompt": str(version.prompt_id), "version": version.number, "params": params}
        return spec

    def accepts(self, key: str) -> tuple[str, ...]:
        return self._accepted_in(self.column.prompt_version.messages if self.column.prompt_version else [], key)

    def blamed_for(self, key: str) -> str:
        return "prompt" if self.column.prompt_version else "inputs"

    def request(self, values: Values) -> Chat:
        column = self.column
        if column.prompt_version:
            messages = compile_messages(column.prompt_version.messages, self._filling(self._variables, values))
        elif is_chat((given := self.given(values)).get(CONVERSATION)) and len(given) == 1:
            messages = given[CONVERSATION]
        elif column.inputs:
            messages = [user_turn(self._filling(column.inputs, values), named=True)]
        else:
            messages = [user_turn(given, named=False)]
        return Chat(column.model, messages, self._with_row_params(values))

    async def answer(self, request: Chat, means: Means, made: Made) -> None:
        made.take(await means.caller.call(self._provider, request))

    @cached_property
    def _variables(self) -> list[str]:
        return self.column.prompt_version.variables if self.column.prompt_version else []

    @cached_property
    def _provider(self) -> str:
        return str(self.column.provider_id)

    @property
    def offers_tools(self) -> bool:
        return bool(self.column.params.get("tools")) or "tools" in self.table.by_name(dict.fromkeys(self._brought))

    def foresee(self, forecast: Forecast, sample: Sequence[Values], count: int) -> None:
        column, chats = self.column, [self.request(values) for values in sample]
        assert column.provider
        tokens = mean_tokens([*chat.messages, *objects_of(chat.params.get("tools"))] for chat in chats)
        tokens += IMAGE_TOKENS * sum(bool(parse(value)) for value in self.given(sample[0]).values())
        if column.prompt_version:
            forecast.note_variables(column.prompt_version, count)
        forecast.calls += count
        forecast.price(column.provider, column.model, count, tokens, answer_tokens(column.params))

    def facets(self) -> Iterator[Facet]:
        if prompt := self.column.prompt_version:
            # Its hash also covers its model and parameters, which would make one change count as two.
            yield Facet("prompt", prompt.messages, str(prompt))
        else:
            names = self.table.by_name(dict.fromkeys(self.column.asks))
            yield Facet("prompt", set(self.column.asks), f"raw input ({', '.join(names)})")
        yield from self._model_facets()

    @property
    def _brought(self) -> list[str]:
        """The keys of the fields in which a raw row brings its own parameters."""
        keys: list[str] = self.column.reads
        return keys[len(self.column.asks) :]

    def _with_row_params(self, values: Values) -> Params:
        params: Params = self.column.params
        if keys := self._brought:
            own = {key: values[key] for key in keys if values.get(key) not in (None, "", [])}
            joined = self.table.by_name(own) | params
            if joined.get("tools"):  # OpenAI refuses parallel_tool_calls without tools
                return joined
        return params


def prompt_version(project: Project, name: str, number: int | None) -> PromptVersion | None:
    if number and not name:
        raise ValidationError({"version": "A version needs a prompt."})
    return Prompt.find(project, name, "prompt").version(number) if name else None


def _raw_inputs(named: list[str], table: Table, base: str, params: Params) -> list[str]:
    inputs = input_names(table, base)
    if named or len(inputs) == 1:
        return keys_of(named or inputs, table, "inputs")
    if CONVERSATION in inputs:
        brought = [name for name in ROW_PARAMS if name in inputs and name not in params]
        return keys_of([CONVERSATION, *brought], table, "inputs")
    message = f"Choose a prompt, or name the columns to send (of {listed(inputs)}): some may give the answer away."
    raise ValidationError({"inputs": message if inputs else "The dataset has no input column to send."})
