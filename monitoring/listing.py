"""An eval's results, newest target first: one definition for the page, the API, datasets and authoring."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet

from evals.models import Eval
from evals.results import Visit
from monitoring.models import Label, Result
from traces.listing import Place, light
from traces.spans import Level


@dataclass(frozen=True)
class Selection:
    verdict: str = ""
    version: int | None = None
    corrected: bool = False  # only those that differ from what a person said

    def of(self, saved: Eval) -> QuerySet[Result]:
        results = Result.objects.filter(eval=saved)
        if self.verdict:
            results = results.filter(verdict=self.verdict)
        if self.version:
            results = results.filter(version=saved.version(self.version))
        if self.corrected:
            labels = saved.labels.filter(target_id=OuterRef("target_id")).exclude(verdict=OuterRef("verdict"))
            results = results.filter(Exists(labels), target_id__in=saved.labels.values("target_id"))
        return results.order_by("-at", "-pk")


class Entry(NamedTuple):
    """A result with all that is shown beside it."""

    result: Result
    target: Any
    label: Label | None
    steps: list[tuple[str, Visit, str]]  # each between its title and that of the next

    @property
    def wrong(self) -> bool:
        return self.label is not None and self.label.verdict != self.result.verdict


def page_of(saved: Eval, selection: Selection, place: Place, size: int) -> tuple[list[Entry], Place | None]:
    """And where the next page starts."""
    results = selection.of(saved).alias(started_at=F("at")).filter(place.beyond())
    found: list[Result] = list(results[: size + 1])
    following = Place(True, (found[size - 1].at, found[size - 1].pk)) if len(found) > size else None
    return entries(saved, found[:size]), following


def entries(saved: Eval, results: list[Result]) -> list[Entry]:
    ids, project = [result.target_id for result in results], saved.project
    targets = light(Level(saved.level)).in_bulk(ids)
    labels = {label.target_id: label for label in saved.labels.filter(target_id__in=ids).order_by("created_at")}
    versions = saved.versions.in_bulk({result.version_id for result in results})
    made = []
    for result in results:
        if target := targets.get(result.target_id):
            result.eval, result.version = saved, versions[result.version_id]
            result.project = target.project = project
            titles = {node.id: node.title for node in result.version.nodes}
            steps = [(titles[visit["step"]], Visit(**visit), titles.get(visit.get("to"), "")) for visit in result.path]
            made.append(Entry(result, target, labels.get(result.target_id), steps))
    return made
