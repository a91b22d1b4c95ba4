"""What the columns of speech and image experiments share: a model, and instructions written in the spec."""

import asyncio
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from evals.checks.base import TEXT
from experiments.columns.base import Answerer, Facet, Means, Sent, Values
from experiments.columns.fields import keys_of, variable_keys
from experiments.columns.made import Made
from experiments.forecast import Forecast
from experiments.models import Column
from experiments.spec import ColumnSpec
from history.validating import within
from media import store
from media.references import Reference, parse
from prompts.templating import fill, names_in
from providers.chat import Reply
from providers.formats import check_carried
from providers.models import Provider
from providers.params import check_params
from providers.prices import PriceList


class Inline(Answerer[Sent]):
    kind: ClassVar[str]
    wording: ClassVar[str] = "prompt"  # what a request calls the filled instructions
    source: ClassVar[str] = ""  # "audio" or "image": what it may be given of a row, and the key that names the column

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        for name in ("provider", "model"):
            if not getattr(spec, name):
                raise ValidationError({name: f"Name a {name}."})
        provider = Provider.find(project, spec.provider, "provider")
        with within("params"):
            params = check_params(spec.params, cls.kind)
            check_carried(provider, params, cls.kind)
        reads = variable_keys("The prompt", names_in(spec.instructions), table, "instructions")
        named = getattr(spec, cls.source, "")
        source = keys_of([named], table, cls.source)[0] if named else ""
        if source in reads:
            raise ValidationError({"instructions": f"{named} is sent as a file, so leave {{{{{named}}}}} out."})
        return Column(
            provider=provider,
            model=spec.model,
            params=params,
            instructions=spec.instructions,
            source=source,
            reads=[source, *reads] if source else reads,
        )

    def spec(self) -> dict[str, Any]:
        column = self.column
        spec = {"provider": str(column.provider_id), "model": column.model, "params": column.params}
        return spec | {"instructions": column.instructions} | ({self.source: self._named} if column.source else {})

    def accepts(self, key: str) -> tuple[str, ...]:
        return (self.source,) if key == self.column.source else (TEXT,)

    def blamed_for(self, key: str) -> str:
        return self.source if key == self.column.source else "instructions"

    def request(self, values: Values) -> Sent:
        column = self.column
        inputs = {self.source: values.get(column.source)} if column.source else {}
        if column.instructions:
            inputs[self.wording] = fill(column.instructions, self._filling(names_in(column.instructions), values))
        return Sent(inputs, column.model, column.params)

    def asked(self, request: Sent) -> str:
        return str(request.inputs.get(self.wording, ""))

    def foresee(self, forecast: Forecast, sample: Sequence[Values], count: int) -> None:
        column = self.column
        assert column.provider
        characters = sum(len(self.asked(self.request(values))) for values in sample) / len(sample)
        forecast.calls += count
        forecast.add(column.model, count, PriceList(column.provider).cost(column.model, self.usual_reply(characters)))

    def usual_reply(self, characters: float) -> Reply:
        """What a call with so long a prompt is likely to be billed by."""
        raise NotImplementedError

    def facets(self) -> Iterator[Facet]:
        column = self.column
        words = [column.instructions and f"“{column.instructions[:80]}”", column.source and f"on {self._named}"]
        yield Facet("prompt", (column.instructions, column.source), " ".join(filter(None, words)))
        yield from self._model_facets()

    def _file(self, request: Sent) -> Reference:
        """Every row was seen to hold one before the run began."""
        file = parse(request.inputs[self.source])
        assert file
        return file

    async def _keep(self, reply: Reply, means: Means, made: Made) -> None:
        """The answer is the reference of the reply's file, which the caller has seen to be of the right kind."""
        made.take(reply)
        made.file = await asyncio.to_thread(store.write, means.project_id, reply.media or b"")
        made.cell.output = str(made.file.reference)

    @property
    def _named(self) -> str:
        return next(iter(self.table.by_name({self.column.source: None})), "")
