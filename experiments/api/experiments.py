from uuid import UUID

from django.db import transaction
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.models import name_or_id
from datasets.models import Dataset
from evalsite.api.endpoint import Endpoint
from experiments.actions import control
from experiments.actions.edit import edit
from experiments.actions.ingest import ingest, prepare
from experiments.actions.launch import launch
from experiments.actions.once import HEADER, once
from experiments.actions.rerun import rerun
from experiments.actions.rescore import Like, rescore_like
from experiments.api.shapes import ExperimentSerializer, RevisionSerializer, experiment_json, request_json
from experiments.changes import change_to
from experiments.lookup import find_revision
from experiments.models import Experiment
from experiments.preview import preview
from experiments.spec import Shape
from history.storable import storable
from jobs.actions import wait_for

INGEST_WAIT_SECONDS = 3


class Flags(Shape):
    pinned: bool | None = None
    archived: bool | None = None


class ExperimentEndpoint(Endpoint):
    def find(self, pk: UUID) -> Experiment:
        return find_revision(self.actor.project, pk).experiment

    def reply(self, experiment: Experiment, status: int = 200) -> Response:
        return Response(experiment_json(self.find(experiment.pk).current), status=status)


class Experiments(ExperimentEndpoint):
    def get(self, request: Request) -> Response:
        archived = request.query_params.get("archived") == "true"
        experiments = Experiment.objects.whole().filter(project=self.actor.project, archived_at__isnull=not archived)
        if dataset := request.query_params.get("dataset"):
            experiments = experiments.filter(dataset=Dataset.find(self.actor.project, dataset, "dataset"))
        if name := request.query_params.get("name"):
            experiments = experiments.filter(name_or_id(storable(name)[0]))
        if request.query_params.get("pinned") == "true":
            experiments = experiments.filter(pinned=True)
        return self.page(experiments, ExperimentSerializer, "-created_at")

    def post(self, request: Request) -> Response:
        return self.reply(once(launch, request.data, request.headers.get(HEADER), actor=self.actor), 201)


class Preview(Endpoint):
    def post(self, request: Request) -> Response:
        seen = preview(self.actor.project, request.data)
        requests = [request_json(chat) for chat in seen.requests]
        return Response({"name": seen.name, "rows": seen.rows, "requests": requests, **seen.forecast.as_json()})


class Ingest(ExperimentEndpoint):
    def post(self, request: Request) -> Response:
        experiment = once(ingest, request.data, request.headers.get(HEADER), actor=self.actor)
        wait_for(experiment.latest.job, INGEST_WAIT_SECONDS)  # so that a small one comes back with its verdict
        return self.reply(experiment, 201)


class PrepareIngest(Endpoint):
    def post(self, request: Request) -> Response:
        snapshot, rows, column = prepare(request.data, actor=self.actor)
        inputs = [field["name"] for field in snapshot.fields if field["key"] in column.reads]
        return Response(
            {"dataset_id": snapshot.dataset_id, "dataset_version": snapshot.number, "rows": rows, "inputs": inputs}
        )


class Detail(ExperimentEndpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(experiment_json(find_revision(self.actor.project, pk, request.query_params.get("revision"))))

    @transaction.atomic
    def patch(self, request: Request, pk: UUID) -> Response:
        experiment, flags = self.find(pk), Flags.parse(request.data)
        if flags.archived is not None:
            control.archive(experiment, flags.archived, actor=self.actor)
        if flags.pinned is not None:
            control.pin(experiment, flags.pinned, actor=self.actor)
        return self.reply(experiment)

    def delete(self, request: Request, pk: UUID) -> Response:
        control.delete(self.find(pk), actor=self.actor)
        return Response(status=204)


class Revisions(ExperimentEndpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        return self.page(self.find(pk).revisions.select_related("job"), RevisionSerializer, "-number")


class Stop(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID) -> Response:
        experiment = self.find(pk)
        control.stop(experiment, actor=self.actor)
        return self.reply(experiment)


class Rerun(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID) -> Response:
        with transaction.atomic():  # so that the reply shows it pending, however quick the workers are
            return self.reply(rerun(self.find(pk), request.data, actor=self.actor))


class Edit(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID) -> Response:
        return self.reply(edit(self.find(pk), request.data, actor=self.actor))


class EditPreview(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID) -> Response:
        change = change_to(self.find(pk), request.data)
        return Response({"summary": change.summary, **change.forecast.as_json()})


class RescoreLike(ExperimentEndpoint):
    def post(self, request: Request, pk: UUID) -> Response:
        return self.reply(rescore_like(self.find(pk), self.find(Like.parse(request.data).like), actor=self.actor))
