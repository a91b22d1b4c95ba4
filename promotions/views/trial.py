"""The one-click run of a version against production, set up as the team's last runs were."""

from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import QueryDict

from experiments.models import Column
from experiments.views.setup.run_form import usable_datasets
from experiments.views.setup.shelf import Shelf
from experiments.views.setup.starting import fresh_spec
from promotions.models import Policy, Review
from prompts.models import PromptVersion


class TrialForm(forms.Form):
    dataset = forms.ChoiceField(help_text="Scored as its last run was, or else by an exact match to Expected.")
    provider = forms.ChoiceField()
    model = forms.CharField(widget=forms.TextInput({"list": "trial-models"}))

    def __init__(self, data: QueryDict | None, review: Review, policy: Policy) -> None:
        super().__init__(data)
        self.review, self.shelf = review, Shelf(review.project)
        self.versions = [version for version in (review.replaces, review.version) if version]
        self.datasets = usable_datasets(review.project)
        self.possible = bool(self.datasets and self.shelf.providers)
        if not self.possible:
            return
        datasets = [(str(one.pk), f"{one.name} ({one.row_count:,} rows)") for one in self.datasets]
        self.fields["dataset"].choices = datasets  # type: ignore[attr-defined]
        self.fields["provider"].choices = self.shelf.provider_choices  # type: ignore[attr-defined]
        usual = self._usual()
        attached = review.revision and review.revision.experiment.dataset_id
        self.initial = usual["columns"][0] | {"dataset": policy.dataset_id or attached or usual["dataset"]}
        if all(version.model for version in self.versions):
            del self.fields["model"]

    @property
    def models(self) -> list[str]:
        return self.shelf.models_of(str(self["provider"].value()))

    def spec(self) -> dict[str, Any]:
        spec = self._usual(dataset=self.cleaned_data["dataset"])
        if not spec["scorers"]:
            message = "There is nothing to score it by yet. Choose scorers under “Set up the run yourself”."
            raise forms.ValidationError({"dataset": message})
        return spec | {"columns": [self._column(version) for version in self.versions]}

    def _usual(self, **query: str) -> dict[str, Any]:
        asked = {"prompt": self.review.version.prompt_id, "version": self.review.version.number} | query
        return fresh_spec(QueryDict(urlencode(asked)), self.datasets, self.shelf)

    def _column(self, version: PromptVersion) -> dict[str, Any]:
        """Production may be meant for a model of another provider: the one that last ran it."""
        provider, model = self.cleaned_data["provider"], version.model or self.cleaned_data["model"]
        if version != self.review.version and version.model not in ("", self.review.version.model):
            ran = Column.objects.filter(provider__project=self.review.project, model=model)
            provider = ran.order_by("-experiment__created_at").values_list("provider", flat=True).first() or provider
        return {"provider": str(provider), "model": model, "prompt": str(version.prompt_id), "version": version.number}
