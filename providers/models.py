import re
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse

from accounts.models import Named, Project, not_found
from history.fields import OrderedJSONField
from history.models import AuditEntry
from providers.encryption import decrypt

MAX_MODEL_NAME = 200
RATES = ("input", "cached_input", "output", "characters", "minute", "image")
DOLLARS = [MinValueValidator(0), MaxValueValidator(1_000_000)]


class ModelType(models.TextChoices):
    LLM = "llm", "LLM"
    TTS = "tts", "TTS"
    STT = "stt", "STT"
    IMAGE = "image", "Image"


# A provider's list of models says nothing of their types.
SIGNS = {
    ModelType.STT: r"\b(stt|asr)\b|whisper|transcrib",
    ModelType.TTS: r"\b.?tts\b",
    ModelType.IMAGE: "image|dall-e",
}


class Provider(Named):
    class Kind(models.TextChoices):
        OPENAI = "openai", "OpenAI chat completions"
        RESPONSES = "responses", "OpenAI Responses"
        ANTHROPIC = "anthropic", "Anthropic Messages"
        AZURE = "azure", "Azure OpenAI"
        GEMINI = "gemini", "Gemini, OpenAI-compatible"
        RECORDED = "recorded", "Recorded answers"

    kind = models.CharField(max_length=20, choices=Kind, default=Kind.OPENAI)
    base_url = models.CharField("base URL", max_length=500)
    encrypted_key = models.TextField(blank=True, editable=False)
    max_concurrency = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(10_000)]
    )
    timeout_seconds = models.PositiveIntegerField(
        default=300, validators=[MinValueValidator(1), MaxValueValidator(3600)]
    )
    known_models = models.JSONField(default=list, blank=True, help_text="The names that pickers offer.")

    def get_absolute_url(self) -> str:
        return reverse("providers:detail", args=[self.project.slug, self.pk])

    @classmethod
    def find(cls, project: Project, reference: str, field: str = "name") -> Self:
        """Judges and agents hold a provider's id, which outlasts it and tells a person nothing."""
        try:
            return super().find(project, reference, field)
        except ValidationError:
            deletions = AuditEntry.objects.filter(project=project, action="provider.deleted", target_id=reference)
            for name in deletions.values_list("target", flat=True)[:1]:
                advice = f"The provider “{name}” has been deleted. Choose another, or remove what uses it."
                raise ValidationError({field: not_found(advice)}) from None
            raise

    @property
    def is_recorded(self) -> bool:
        return self.kind == self.Kind.RECORDED

    @property
    def has_key(self) -> bool:
        return bool(self.encrypted_key)

    def types_by_model(self) -> dict[str, list[str]]:
        """Its listed and custom models, with the types that an admin entered, else the one that the name suggests."""
        entered = {price.model: price.types for price in self.prices.all()}
        return {name: entered.get(name) or [_suggested_type(name)] for name in sorted({*self.known_models, *entered})}

    def type_of(self, model: str) -> str:
        """Of several, the first in the order of `ModelType`."""
        types = self.types_by_model().get(model) or [_suggested_type(model)]
        return min(types, key=ModelType.values.index)

    def models_for(self, model_type: str) -> list[str]:
        """What a picker offers. With several providers, prefetch "prices"."""
        return [name for name, types in self.types_by_model().items() if model_type in types]

    def decrypt_key(self) -> str:
        return decrypt(self.encrypted_key)


def _suggested_type(name: str) -> str:
    return next((each for each, sign in SIGNS.items() if re.search(sign, name, re.I)), ModelType.LLM)


class Price(models.Model):
    """A custom model: what an admin says that it does, and what it costs in US dollars (for a million tokens)."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="prices", db_index=False)
    model = models.CharField(max_length=MAX_MODEL_NAME)
    types = ArrayField(models.CharField(max_length=10, choices=ModelType), default=list, blank=True)
    input = models.FloatField(null=True, blank=True, validators=DOLLARS)
    output = models.FloatField(null=True, blank=True, validators=DOLLARS)
    cached_input = models.FloatField(null=True, blank=True, validators=DOLLARS, help_text="If empty, as other input.")
    characters = models.FloatField(null=True, blank=True, validators=DOLLARS, help_text="For a million, spoken.")
    minute = models.FloatField(null=True, blank=True, validators=DOLLARS, help_text="For one of audio, transcribed.")
    image = models.FloatField(null=True, blank=True, validators=DOLLARS, help_text="For one, drawn.")

    class Meta:
        ordering = ["model"]
        constraints = [models.UniqueConstraint(fields=["provider", "model"], name="one_price_per_model")]

    def __str__(self) -> str:
        return self.model


class Recording(models.Model):
    """What a real model once answered, which a provider of recorded answers gives again to the same request."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="recordings", db_index=False)
    request = models.CharField(max_length=64, help_text="The fingerprint of the request.")
    reply = OrderedJSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "request"], name="one_recording_per_request")]

    def __str__(self) -> str:
        return self.request[:8]
