from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from agents.models import AgentVersion, Service
from evals.views.catalogue import Catalogue
from prompts.models import PromptVersion

RECENT_VERSIONS = 5

Versions = dict[tuple[str, str], list[int]]  # the numbers of each one's versions, newest first, by its id and name


class Shelf(Catalogue):
    """The catalogue, with the project's prompts, agents and services."""

    @cached_property
    def prompts(self) -> Versions:
        versions = PromptVersion.objects.filter(prompt__project=self.project).order_by("prompt__name", "-number")
        return _grouped(versions.values_list("prompt_id", "prompt__name", "number"))

    @cached_property
    def agents(self) -> Versions:
        return self._agents(archived=False)

    @cached_property
    def archived_agents(self) -> Versions:
        return self._agents(archived=True)

    @cached_property
    def services(self) -> dict[str, str]:
        """Their names, by id."""
        return {str(pk): name for pk, name in Service.objects.filter(project=self.project).values_list("pk", "name")}

    def _agents(self, archived: bool) -> Versions:
        versions = AgentVersion.objects.filter(agent__project=self.project, agent__archived_at__isnull=not archived)
        return _grouped(versions.order_by("agent__name", "-number").values_list("agent_id", "agent__name", "number"))


def version_choices(versions: Versions, chosen: str) -> list[tuple[str, str]]:
    """As "id:number": every version of the chosen one, and the recent ones of the others."""
    return [
        (f"{pk}:{one}", f"{name} v{one}" + " (latest)" * (one == numbers[0]))
        for (pk, name), numbers in versions.items()
        for one in (numbers if pk == chosen.partition(":")[0] else numbers[:RECENT_VERSIONS])
    ]


def _grouped(versions: Iterable[tuple[Any, str, int]]) -> Versions:
    grouped = defaultdict(list)
    for pk, name, number in versions:
        grouped[str(pk), name].append(number)
    return grouped
