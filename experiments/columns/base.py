"""What every kind of column provides. It sees only the fields that it reads, so Expected cannot reach a model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from accounts.models import Project
from agents.running import Runner
from datasets.models import Table
from evals.checks.base import TEXT
from experiments.columns.made import Made
from experiments.forecast import Forecast
from experiments.models import Column
from experiments.naming import spelled_setting
from experiments.spec import ColumnSpec
from media.references import IMAGE
from prompts.templating import Message, variables
from providers.caller import Caller
from providers.chat import Chat, Params

Values = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Sent:
    """A request that is not a chat."""

    inputs: Values
    model: str = ""
    params: Params = field(default_factory=dict)


class Facet(NamedTuple):
    """One side of a column's set-up, for a comparison to say what changed."""

    dimension: str
    identity: object
    words: str


class Means(NamedTuple):
    """What a job has for its columns to answer with."""

    caller: Caller
    runner: Runner
    project_id: int


Request = TypeVar("Request", Chat, Sent)


class Answerer(Generic[Request]):
    """A column, at work on a dataset's rows."""

    takes: ClassVar[tuple[str, ...]] = ()  # the keys of its spec
    noun: ClassVar[str] = ""  # for refusals

    def __init__(self, column: Column, table: Table) -> None:
        self.column, self.table = column, table

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        """Not yet saved. `base` is the key of the field that stands in for Expected."""
        raise NotImplementedError

    def spec(self) -> dict[str, Any]:
        """The spec that resolves to this column again."""
        raise NotImplementedError

    def accepts(self, key: str) -> tuple[str, ...]:
        """What a row may hold in one of the fields that it asks for: TEXT, AUDIO or IMAGE."""
        return (TEXT,)

    def blamed_for(self, key: str) -> str:
        """The key of its spec that made it ask for this field."""
        return self.takes[0]

    def given(self, values: Values) -> Values:
        """The part of a row's values that makes its question, by name."""
        return self.table.by_name({key: values[key] for key in self.column.asks if key in values})

    def request(self, values: Values) -> Request:
        raise NotImplementedError

    async def answer(self, request: Request, means: Means, made: Made) -> None:
        """Runs on the event loop. Raises CallError."""
        raise NotImplementedError

    def asked(self, request: Request) -> Any:
        """What scorers are told was asked."""
        return request.messages if isinstance(request, Chat) else request.inputs

    def tools(self, request: Request) -> list[dict[str, Any]] | None:
        return request.params.get("tools")

    @property
    def offers_tools(self) -> bool:
        return False

    @property
    def providers(self) -> list[str]:
        """The ids of those that it calls."""
        return [str(self.column.provider_id)] if self.column.provider_id else []

    def foresee(self, forecast: Forecast, sample: Sequence[Values], count: int) -> None:
        """Add what `count` answers to rows like these would cost."""
        raise NotImplementedError

    def facets(self) -> Iterator[Facet]:
        """Its prompt, model and params."""
        raise NotImplementedError

    def _filling(self, names: list[str], values: Values) -> Values:
        """A row's text under the names that the column was made with. A rescored copy's table may have others."""
        keys = [key for key in self.column.reads if key != self.column.source]
        return {name: values.get(key, "") for name, key in zip(names, keys, strict=True)}

    def _accepted_in(self, messages: list[Message], key: str) -> tuple[str, ...]:
        """Providers take images from the user alone."""
        others = variables([message for message in messages if message["role"] != "user"])
        return (TEXT,) if self.table.by_name({key: None}).keys() & others else (TEXT, IMAGE)

    def _model_facets(self) -> Iterator[Facet]:
        column = self.column
        model = f"{column.model} on {column.provider}" if column.provider_id else column.model or "your own code"
        yield Facet("model", (str(column.provider_id), column.model), model)
        params = ", ".join(f"{name} {spelled_setting(value)[:40]}" for name, value in column.params.items())
        yield Facet("params", column.params, params or "defaults")
