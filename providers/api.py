from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import prefetch_related_objects
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.roles import Role
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, filled
from providers import actions
from providers.formats import FORMATS
from providers.models import MAX_MODEL_NAME, RATES, ModelType, Price, Provider


class PriceFields(serializers.ModelSerializer[Price]):
    class Meta:
        model = Price
        fields = ["model", "types", *RATES]


class ProviderFields(serializers.ModelSerializer[Provider]):
    kind = serializers.ChoiceField(list(map(str, FORMATS)), required=False)
    api_key = serializers.CharField(required=False, allow_blank=True, allow_null=True)

    class Meta:
        model = Provider
        fields = [*actions.SETTINGS, "api_key"]


class PriceJson(TypedDict):
    """A custom model. US dollars for a million tokens or characters, for a minute of audio, or for an image."""

    model: str
    types: list[ModelType]
    input: float | None
    output: float | None
    cached_input: float | None
    characters: float | None
    minute: float | None
    image: float | None


class ProviderJson(TypedDict):
    id: UUID
    name: str
    kind: Provider.Kind
    base_url: str
    max_concurrency: int | None
    timeout_seconds: int
    has_key: bool
    known_models: list[str]
    models: dict[str, list[str]]
    prices: list[PriceJson]
    created_at: datetime


class ConnectionJson(TypedDict):
    ok: bool
    message: str
    known_models: list[str]


def provider_json(provider: Provider) -> ProviderJson:
    prefetch_related_objects([provider], "prices")
    models = {str(model_type): provider.models_for(model_type) for model_type in ModelType}
    prices = [filled(PriceJson, price) for price in provider.prices.all()]
    return filled(ProviderJson, provider, models=models, prices=prices)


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
    def get(self, request: Request) -> Page[ProviderJson]:
        """List providers."""
        providers = Provider.objects.filter(project=self.actor.project).prefetch_related("prices")
        return self.paged(providers, provider_json, "name")

    def post(self, request: Request, body: Body[ProviderFields]) -> Created[ProviderJson]:
        """Add a provider."""
        provider = actions.create_provider(**body.read(), actor=self.actor)
        return provider_json(provider)


class OneProvider(ProviderEndpoint):
    def get(self, request: Request, reference: str) -> ProviderJson:
        """Get a provider."""
        return provider_json(self.provider(reference))

    def patch(self, request: Request, reference: str, body: Body[ProviderChanges]) -> ProviderJson:
        """Change a provider."""
        provider = actions.update_provider(self.provider(reference), **body.read(), actor=self.actor)
        return provider_json(provider)

    def delete(self, request: Request, reference: str) -> None:
        """Delete a provider."""
        actions.delete_provider(self.provider(reference), actor=self.actor)


class Connection(ProviderEndpoint):
    def post(self, request: Request, reference: str, body: Body[OptionalModel]) -> ConnectionJson:
        """Test a provider."""
        provider = self.provider(reference)
        finding = actions.check_connection(provider, **body.read(), actor=self.actor)
        return {"ok": finding.ok, "message": finding.message, "known_models": provider.known_models}


class Prices(ProviderEndpoint):
    def post(self, request: Request, reference: str, body: Body[PriceFields]) -> PriceJson:
        """Enter a custom model, or a price."""
        price = actions.set_price(self.provider(reference), **body.read(), actor=self.actor)
        return filled(PriceJson, price)

    def delete(self, request: Request, reference: str, query: Query[OptionalModel]) -> None:
        """Remove a price."""
        actions.remove_price(self.provider(reference), **query.read(), actor=self.actor)
