"""A team's own HTTP endpoint, which is sent each row's inputs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import Project
from agents.models import Service
from datasets.models import Table
from experiments.columns.base import Answerer, Facet, Means, Sent, Values
from experiments.columns.fields import input_names, keys_of, listed
from experiments.columns.made import Made
from experiments.columns.traced import take_outcome
from experiments.forecast import Forecast
from experiments.models import Column
from experiments.spec import ColumnSpec


class ServiceColumn(Answerer[Sent]):
    takes = ("service", "inputs")
    noun = "A service's column"

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        service = Service.find(project, spec.service, "service")
        if not (keys := keys_of(spec.inputs or input_names(table, base), table, "inputs")):
            raise ValidationError({"inputs": "The dataset has no input column to send."})
        reads = [key for key in table.keys if key in keys]  # so that the order of ticking them changes nothing
        named = list(table.by_name(dict.fromkeys(reads))) if spec.inputs else []
        return Column(service=service, inputs=named, reads=reads)

    @cached_property
    def service(self) -> Service:
        assert self.column.service
        return self.column.service

    def spec(self) -> dict[str, Any]:
        return {"service": str(self.column.service_id), "inputs": self.column.inputs}

    def blamed_for(self, key: str) -> str:
        return "inputs"

    def request(self, values: Values) -> Sent:
        return Sent(self.given(values))

    async def answer(self, request: Sent, means: Means, made: Made) -> None:
        take_outcome(await means.runner.ask(self.service, request.inputs), made)

    @property
    def offers_tools(self) -> bool:
        return True

    def foresee(self, forecast: Forecast, sample: Sequence[Values], count: int) -> None:
        forecast.calls += count
        forecast.add(f"the service {self.service}", count, None)

    def facets(self) -> Iterator[Facet]:
        names = self.table.by_name(dict.fromkeys(self.column.asks))
        yield Facet("prompt", set(self.column.asks), f"raw input ({listed(names)})")
        yield Facet("model", self.column.service_id, f"the service {self.service}")
        yield Facet("params", {}, "defaults")
