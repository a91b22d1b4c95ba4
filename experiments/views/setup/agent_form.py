"""The columns of an LLM experiment that bring their own models."""

from typing import Any
from uuid import UUID

from django import forms

from agents.models import AgentVersion
from datasets.models import Table
from evals.views.parts import Data, put
from experiments.views.setup.column_form import ColumnPart
from experiments.views.setup.shelf import Shelf, version_choices


class AgentForm(ColumnPart):
    kind = "agent"

    def __init__(self, data: Data, prefix: str, shelf: Shelf, table: Table) -> None:
        super().__init__(data, prefix)
        chosen = self.typed("agent")  # stays on offer even if archived, so that its runs can be edited
        kept = {(pk, name): numbers for (pk, name), numbers in shelf.archived_agents.items() if chosen.startswith(pk)}
        choices = version_choices(shelf.agents | kept, chosen)
        self.add("agent", forms.ChoiceField, "Agent", choices=choices, required=True)
        self.version = None
        if self.typed("agent") in dict(choices):
            agent, _, number = self.typed("agent").partition(":")
            self.version = AgentVersion.objects.get(agent=UUID(agent), number=number)

    @staticmethod
    def fill(data: Data, prefix: str, spec: dict[str, Any]) -> None:
        put(data, prefix, {"kind": "agent", "agent": f"{spec['agent']}:{spec['version']}"})

    def specs(self) -> list[dict[str, Any]]:
        if not (self.is_valid() and self.version):
            return []
        return [{"agent": str(self.version.agent_id), "version": self.version.number}]

    @property
    def offers_tools(self) -> bool:
        return bool(self.version and self.version.tools)

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(step.model for step in self.version.graph.steps)) if self.version else []

    def field_at(self, path: str) -> str:
        return "agent"


class ServiceForm(ColumnPart):
    kind = "service"

    def __init__(self, data: Data, prefix: str, shelf: Shelf, table: Table) -> None:
        super().__init__(data, prefix)
        self.add("service", forms.ChoiceField, "Service", choices=shelf.services, required=True)
        self.add_columns_to_send(table)

    @staticmethod
    def fill(data: Data, prefix: str, spec: dict[str, Any]) -> None:
        put(data, prefix, {"kind": "service", "service": spec["service"], "inputs": spec.get("inputs", [])})

    def specs(self) -> list[dict[str, Any]]:
        return [self.values(["service", "inputs"])] if self.value("service") else []

    @property
    def offers_tools(self) -> bool:
        return True
