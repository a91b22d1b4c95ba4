from datetime import datetime
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.roles import Role
from agents.actions import services as actions
from agents.models import Service
from agents.trying import Tried, try_service
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, filled


class ServiceFields(serializers.ModelSerializer[Service]):
    secret = serializers.CharField(required=False, allow_blank=True, allow_null=True)

    class Meta:
        model = Service
        fields = [*actions.SETTINGS, "secret"]


class ServiceChanges(ServiceFields):
    class Meta(ServiceFields.Meta):
        extra_kwargs = {"name": {"required": False}, "url": {"required": False}}


class ServiceTrial(serializers.Serializer[Any]):
    inputs = serializers.DictField(default=dict)


class ServiceJson(TypedDict):
    id: UUID
    name: str
    url: str
    header: str
    has_secret: bool
    max_concurrency: int | None
    timeout_seconds: int
    created_at: datetime


def service_json(service: Service) -> ServiceJson:
    return filled(ServiceJson, service)


class ServiceEndpoint(Endpoint):
    writer = Role.ADMIN

    def service(self, reference: str) -> Service:
        return Service.find(self.actor.project, reference, "service")


class Services(ServiceEndpoint):
    def get(self, request: Request) -> Page[ServiceJson]:
        """List services."""
        return self.paged(Service.objects.filter(project=self.actor.project), service_json, "name")

    def post(self, request: Request, body: Body[ServiceFields]) -> Created[ServiceJson]:
        """Add a service."""
        return service_json(actions.create_service(**body.read(), actor=self.actor))


class OneService(ServiceEndpoint):
    def get(self, request: Request, reference: str) -> ServiceJson:
        """Get a service."""
        return service_json(self.service(reference))

    def patch(self, request: Request, reference: str, body: Body[ServiceChanges]) -> ServiceJson:
        """Change a service."""
        return service_json(actions.update_service(self.service(reference), **body.read(), actor=self.actor))

    def delete(self, request: Request, reference: str) -> None:
        """Delete a service."""
        actions.delete_service(self.service(reference), actor=self.actor)


class TryService(ServiceEndpoint):
    writer = Role.EDITOR

    def post(self, request: Request, reference: str, body: Body[ServiceTrial]) -> Tried:
        """Try a service. It is sent one row, as an experiment would."""
        return try_service(self.service(reference), **body.read(), actor=self.actor)
