from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import Project, not_found
from datasets.models import Dataset
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, filled
from experiments.candidates import from_cells
from traces.actions.curating import add_to_dataset
from traces.candidates import Candidate, from_traffic
from traces.models import Source
from traces.spans import Level

MAX_CHOSEN = 1000


class SourceJson(TypedDict):
    row: int
    label: str
    address: str


class CuratedJson(TypedDict):
    dataset: str
    rows: list[int]
    already_there: int
    without_input: int


def _ids() -> serializers.ListField:
    child = serializers.IntegerField(min_value=1, max_value=2**63 - 1)
    return serializers.ListField(child=child, default=list, max_length=MAX_CHOSEN)


class Chosen(serializers.Serializer[Any]):
    spans, runs, cells = _ids(), _ids(), _ids()


class CurateIn(Chosen):
    output_is_expected = serializers.BooleanField(default=False)
    expected = serializers.CharField(default="", allow_blank=True, help_text="The right answer, for each new row.")


def candidates_in(project: Project, chosen: dict[str, Any]) -> list[Candidate]:
    found = {
        "spans": from_traffic(project, Level.SPAN, chosen["spans"]),
        "runs": from_traffic(project, Level.RUN, chosen["runs"]),
        "cells": from_cells(project, chosen["cells"]),
    }
    for name, candidates in found.items():
        if len(candidates) < len(set(chosen[name])):
            raise ValidationError({name: not_found(f"This project does not have all of these {name}.")})
    return [candidate for candidates in found.values() for candidate in candidates]


class Sources(Endpoint):
    def get(self, request: Request, name: str) -> Page[SourceJson]:
        """List the sources of rows."""
        sources = Source.objects.filter(dataset=Dataset.find(self.actor.project, name))
        home = self.actor.project.get_absolute_url()
        return self.paged(
            sources, lambda one: filled(SourceJson, one, row=one.scenario, address=home + one.path), "scenario"
        )

    def post(self, request: Request, name: str, body: Body[CurateIn]) -> Created[CuratedJson]:
        """Add traffic or cells to a dataset."""
        asked = body.read()
        candidates = candidates_in(self.actor.project, asked)
        label = {key: asked[key] for key in ("output_is_expected", "expected")}
        added = add_to_dataset(name, candidates, **label, actor=self.actor)
        return filled(CuratedJson, added, dataset=added.dataset.name)
