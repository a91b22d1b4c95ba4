from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.roles import Role
from evalsite.api.endpoint import Endpoint
from providers import actions
from providers.formats import FORMATS
from providers.models import MAX_MODEL_NAME, Price, Provider


class PriceFields(serializers.ModelSerializer[Price]):
    class Meta:
        model = Price
        fields = ["model", "input", "output", "cached_input"]


class ProviderFields(serializers.ModelSerializer[Provider]):
    kind = serializers.ChoiceField(list(map(str, FORMATS)), required=False)
    api_key = serializers.CharField(write_only=True, required=False, allow_blank=True, allow_null=True)
    prices = PriceFields(many=True, read_only=True)

    class Meta:
        model = Provider
        fields = ["id", *actions.SETTINGS, "api_key", "has_key", "known_models", "prices", "created_at"]
        read_only_fields = ["known_models", "created_at"]


class ProviderChanges(ProviderFields):
    class Meta(ProviderFields.Meta):
        extra_kwargs = {"name": {"required": False}, "base_url": {"required": False}}


class OptionalModel(serializers.Serializer[Any]):
    model = serializers.CharField(max_length=MAX_MODEL_NAME, allow_blank=True, default="")


class ProviderEndpoint(Endpoint):
    writer = Role.ADMIN

    def provider(self, reference: str) -> Provider:
        return Provider.find(self.actor.project, reference, "provider")


class Providers(ProviderEndpoint):
    def get(self, request: Request) -> Response:
        providers = Provider.objects.filter(project=self.actor.project).prefetch_related("prices")
        return self.page(providers, ProviderFields, "name")

    def post(self, request: Request) -> Response:
        provider = actions.create_provider(**self.read(ProviderFields), actor=self.actor)
        return Response(ProviderFields(provider).data, status=201)


class OneProvider(ProviderEndpoint):
    def get(self, request: Request, reference: str) -> Response:
        return Response(ProviderFields(self.provider(reference)).data)

    def patch(self, request: Request, reference: str) -> Response:
        provider = actions.update_provider(self.provider(reference), **self.read(ProviderChanges), actor=self.actor)
        return Response(ProviderFields(provider).data)

    def delete(self, request: Request, reference: str) -> Response:
        actions.delete_provider(self.provider(reference), actor=self.actor)
        return Response(status=204)


class Connection(ProviderEndpoint):
    def post(self, request: Request, reference: str) -> Response:
        provider = self.provider(reference)
        finding = actions.check_connection(provider, **self.read(OptionalModel), actor=self.actor)
        return Response({"ok": finding.ok, "message": finding.message, "known_models": provider.known_models})


class Prices(ProviderEndpoint):
    def post(self, request: Request, reference: str) -> Response:
        price = actions.set_price(self.provider(reference), **self.read(PriceFields), actor=self.actor)
        return Response(PriceFields(price).data)

    def delete(self, request: Request, reference: str) -> Response:
        actions.remove_price(self.provider(reference), **self.read(OptionalModel, request.GET), actor=self.actor)
        return Response(status=204)
