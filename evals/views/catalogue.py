from functools import cached_property

from accounts.models import Project
from evals.models import Eval
from providers.models import ModelType, Provider


class Catalogue:
    """What a project offers to pick from, read once for all the parts of a form."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def providers(self) -> dict[str, Provider]:
        providers = Provider.objects.filter(project=self.project).prefetch_related("prices")
        return {str(provider.pk): provider for provider in providers}

    @cached_property
    def evals(self) -> dict[str, Eval]:
        return {str(saved.pk): saved for saved in Eval.objects.whole().filter(project=self.project)}

    @property
    def provider_choices(self) -> list[tuple[str, str]]:
        return [(pk, provider.name) for pk, provider in self.providers.items()]

    def models_of(self, provider_id: str, model_type: str = ModelType.LLM) -> list[str]:
        return self.providers[provider_id].models_for(model_type) if provider_id in self.providers else []
