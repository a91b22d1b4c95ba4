from functools import cached_property

from accounts.models import Project
from evals.models import Eval
from providers.models import Provider


class Catalogue:
    """What a project offers to pick from, read once for all the parts of a form."""

    def __init__(self, project: Project) -> None:
        self.project = project

    @cached_property
    def providers(self) -> dict[str, Provider]:
        return {str(provider.pk): provider for provider in Provider.objects.filter(project=self.project)}

    @cached_property
    def evals(self) -> dict[str, Eval]:
        return {str(saved.pk): saved for saved in Eval.objects.whole().filter(project=self.project)}

    @property
    def provider_choices(self) -> list[tuple[str, str]]:
        return [(pk, provider.name) for pk, provider in self.providers.items()]

    def models_of(self, provider_id: str) -> list[str]:
        return list(self.providers[provider_id].known_models) if provider_id in self.providers else []
