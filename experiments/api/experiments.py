from uuid import UUID

from django.db import transaction
from pydantic import ConfigDict
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import name_or_id
from datasets.models import Dataset
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, filled
from experiments import outputs, spec
from experiments.actions import control
from experiments.actions.edit import edit
from experiments.actions.ingest import ingest, prepare
from experiments.actions.launch import launch
from experiments.actions.once import HEADER, once
from experiments.actions.rerun import Rerun as RerunSpec
from experiments.actions.rerun import rerun
from experiments.actions.rescore import Like, rescore_like
from experiments.api.cells import ChatJson, request_json
from experiments.api.parts import Outputs
from experiments.api.shapes import (
    AtRevision,
    ExperimentJson,
    ForecastJson,
    RevisionJson,
    experiment_json,
    revision_json,
)
from experiments.changes import change_to
from experiments.lookup import find_revision
from experiments.models import Experiment
from experiments.preview import preview
from experiments.spec import Spec
from history.validating import Shape
from jobs.actions import wait_for

INGEST_WAIT_SECONDS = 3
REPEATABLE = {"POST": {HEADER: "A request that is sent again with the same key makes no second experiment."}}


class Flags(Shape):
    pinned: bool | None = None
    archived: bool | None = None


class ExperimentQuery(Shape):
    model_config = ConfigDict(extra="ignore")  # `limit` and `cursor` are the pager's

    dataset: str = ""
    name: str = ""
    pinned: bool = False
    archived: bool = False


class Ingestion(Outputs, outputs.Ingest):
    """Give `outputs`, or the `upload` in whose parts they were sent."""


class RunPreviewJson(ForecastJson):
    name: str
    rows: int
    requests: list[ChatJson]


class EditPreviewJson(ForecastJson):
    summary: str


class PreparedJson(TypedDict):
    dataset_id: UUID
    dataset_version: int
    rows: int
    inputs: list[str]


class ExperimentEndpoint(Endpoint):
    def find(self, pk: UUID) -> Experiment:
        return find_revision(self.actor.project, pk).experiment

    def reply(self, experiment: Experiment) -> ExperimentJson:
        return experiment_json(self.find(experiment.pk).current)


class Experiments(ExperimentEndpoint):
    headers_read = REPEATABLE

    def get(self, request: Request, query: Query[ExperimentQuery]) -> Page[ExperimentJson]:
        """List experiments."""
        asked = query.read()
        experiments = Experiment.objects.whole().filter(
            project=self.actor.project, archived_at__isnull=not asked.archived
        )
        if asked.dataset:
            experiments = experiments.filter(dataset=Dataset.find(self.actor.project, asked.dataset, "dataset"))
        if asked.name:
            experiments = experiments.filter(name_or_id(asked.name))
        if asked.pinned:
            experiments = experiments.filter(pinned=True)
        return self.paged(experiments, lambda one: experiment_json(one.current), "-created_at")

    def post(self, request: Request, body: Body[Spec]) -> Created[ExperimentJson]:
        """Run an experiment."""
        return self.reply(once(launch, body.raw, request.headers.get(HEADER), actor=self.actor))


class Preview(Endpoint):
    def post(self, request: Request, body: Body[Spec]) -> RunPreviewJson:
        """Preview an experiment."""
        seen = preview(self.actor.project, body.raw)
        requests = [request_json(chat) for chat in seen.requests]
        return filled(RunPreviewJson, seen.forecast, name=seen.name, rows=seen.rows, requests=requests)


class Ingest(ExperimentEndpoint):
    headers_read = REPEATABLE

    def post(self, request: Request, body: Body[Ingestion]) -> Created[ExperimentJson]:
        """Ingest outputs."""
        experiment = once(ingest, body.raw, request.headers.get(HEADER), actor=self.actor)
        wait_for(experiment.latest.job, INGEST_WAIT_SECONDS)  # so that a small one comes back with its verdict
        return self.reply(experiment)


class PrepareIngest(Endpoint):
    def post(self, request: Request, body: Body[outputs.Ingest]) -> PreparedJson:
        """Prepare an ingest."""
        snapshot, rows, column = prepare(body.raw, actor=self.actor)
        inputs = [field["name"] for field in snapshot.fields if field["key"] in column.reads]
        return {"dataset_id": snapshot.dataset_id, "dataset_version": snapshot.number, "rows": rows, "inputs": inputs}


class Detail(ExperimentEndpoint):
    def get(self, request: Request, pk: UUID, query: Query[AtRevision]) -> ExperimentJson:
        """Get an experiment."""
        return experiment_json(find_revision(self.actor.project, pk, query.read().revision))

    @transaction.atomic
    def patch(self, request: Request, pk: UUID, body: Body[Flags]) -> ExperimentJson:
        """Pin or archive an experiment."""
        experiment, flags = self.find(pk), body.read()
        if flags.archived is not None:
            control.archive(experiment, flags.archived, actor=self.actor)
        if flags.pinned is not None:
            control.pin(experiment, flags.pinned, actor=self.actor)
        return self.reply(experiment)

    def delete(self, request: Request, pk: UUID) -> None:
        """Delete an experiment."""
        control.delete(self.find(pk), actor=self.actor)


class Revisions(ExperimentEndpoint):
    def get(self, request: Request, pk: UUID) -> Page[RevisionJson]:
        """List revisions."""
        return self.paged(self.find(pk).revisions.select_related("job"), revision_json, "-number")


class Stop(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID) -> ExperimentJson:
        """Stop an experiment."""
        experiment = self.find(pk)
        control.stop(experiment, actor=self.actor)
        return self.reply(experiment)


class Rerun(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID, body: Body[RerunSpec]) -> ExperimentJson:
        """Rerun cells."""
        with transaction.atomic():  # so that the reply shows it pending, however quick the workers are
            return self.reply(rerun(self.find(pk), body.raw, actor=self.actor))


class Edit(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID, body: Body[spec.Edit]) -> ExperimentJson:
        """Edit an experiment."""
        return self.reply(edit(self.find(pk), body.raw, actor=self.actor))


class EditPreview(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID, body: Body[spec.Edit]) -> EditPreviewJson:
        """Preview an edit."""
        change = change_to(self.find(pk), body.raw)
        return filled(EditPreviewJson, change.forecast, summary=change.summary)


class RescoreLike(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID, body: Body[Like]) -> ExperimentJson:
        """Score like another experiment."""
        return self.reply(rescore_like(self.find(pk), self.find(body.read().like), actor=self.actor))
