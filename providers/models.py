from django.db import models

from accounts.models import Named


class Provider(Named):
    class Kind(models.TextChoices):
        OPENAI = "openai", "OpenAI-compatible"
        RECORDED = "recorded", "Recorded answers"

    kind = models.CharField(max_length=20, choices=Kind, default=Kind.OPENAI)
    base_url = models.CharField(max_length=500)
    max_concurrency = models.PositiveIntegerField(null=True, blank=True)
