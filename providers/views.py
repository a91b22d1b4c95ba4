import re
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import urlencode
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from evalsite.pages.paging import Window
from history.storable import storable
from providers import actions
from providers.formats import FORMATS
from providers.models import MAX_MODEL_NAME, ModelType, Provider
from providers.presets import PRESETS
from providers.prices import PriceList

MODEL_PICKER = forms.TextInput(attrs={"list": "known-models", "autocomplete": "off"})


class ProviderForm(forms.Form):
    name = forms.CharField(max_length=120)
    kind = forms.ChoiceField(label="API", choices=[(kind, Provider.Kind(kind).label) for kind in FORMATS])
    base_url = forms.CharField(
        label="Base URL",
        help_text="What comes before /chat/completions or the like, as seen from the machine that runs Evalsite.",
        widget=forms.TextInput(attrs={"placeholder": "https://models.example.com/v1", "inputmode": "url"}),
    )
    api_key = forms.CharField(
        label="API key",
        required=False,
        help_text="Stored encrypted, and never shown again. Leave it empty if the server needs none.",
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password", "hx-preserve": "true"}),
    )
    remove_key = forms.BooleanField(label="Remove the stored key", required=False)
    max_concurrency = forms.IntegerField(
        label="Most calls at once",
        required=False,
        help_text="Over all runs. Leave it empty for no cap: Evalsite finds a rate limit by itself. "
        "For a server that answers one call at a time, enter 1, or its queue counts as latency.",
    )
    timeout_seconds = forms.IntegerField(label="Seconds to wait for an answer", initial=300)

    def __init__(self, *args: Any, has_key: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if has_key:
            self.fields["api_key"].help_text = "A key is stored. Leave this empty to keep it, unless the URL changes."
        else:
            del self.fields["remove_key"]

    def settings(self) -> dict[str, Any]:
        settings = dict(self.cleaned_data)
        removed = settings.pop("remove_key", False)
        return settings | {"api_key": settings["api_key"] or ("" if removed else None)}


class ConnectionForm(forms.Form):
    model = forms.CharField(
        label="Model to try (optional)", required=False, max_length=MAX_MODEL_NAME, widget=MODEL_PICKER
    )


class PriceForm(forms.Form):
    model = forms.CharField(max_length=MAX_MODEL_NAME, widget=MODEL_PICKER)
    types = forms.MultipleChoiceField(choices=ModelType, required=False, widget=forms.CheckboxSelectMultiple)
    input = forms.FloatField(min_value=0, required=False)
    cached_input = forms.FloatField(min_value=0, required=False)
    output = forms.FloatField(min_value=0, required=False)
    characters = forms.FloatField(label="A million characters spoken", min_value=0, required=False)
    minute = forms.FloatField(label="A minute transcribed", min_value=0, required=False)
    image = forms.FloatField(label="An image drawn", min_value=0, required=False)


@member(Role.VIEWER)
def providers(request: MemberRequest) -> HttpResponse:
    listed = Provider.objects.filter(project=request.actor.project).prefetch_related("prices")
    return render(request, "providers/list.html", {"providers": listed})


@member(Role.ADMIN)
def add(request: MemberRequest) -> HttpResponse:
    preset = PRESETS.get(request.GET.get("preset", ""), PRESETS["openai"])
    initial = preset._asdict() | {"name": "" if preset is PRESETS["other"] else preset.label}
    form = ProviderForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusals_on(form):
            return _test_and_show(request, actions.create_provider(**form.settings(), actor=request.actor))
    return render(request, "providers/form.html", {"form": form, "presets": PRESETS, "preset": preset})


@member(Role.ADMIN)
def edit(request: MemberRequest, pk: UUID) -> HttpResponse:
    provider = _provider(request, pk)
    form = ProviderForm(request.POST or None, initial=vars(provider), has_key=provider.has_key)
    if form.is_valid():
        with refusals_on(form):
            return _test_and_show(request, actions.update_provider(provider, **form.settings(), actor=request.actor))
    return render(request, "providers/form.html", {"form": form, "provider": provider})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    provider = _provider(request, pk)
    prices = PriceList(provider)
    edited = prices.entered.get(request.GET.get("model", ""))
    form = PriceForm(request.POST or None, initial=vars(edited) if edited else None)
    if form.is_valid():
        with refusals_on(form):
            price = actions.set_price(provider, **form.cleaned_data, actor=request.actor)
            messages.success(request, f"“{price}” is saved. Its prices apply to runs that start from now on.")
            return redirect(provider)
    types = provider.types_by_model()
    names = sorted(types, key=lambda name: name not in prices.entered)
    window = Window.of(len(names), request.GET)
    context = {
        "provider": provider,
        "models": [_model_line(name, types[name], prices) for name in names[window.slice]],
        "window": window,
        "price_form": form,
        "connection_form": ConnectionForm(auto_id="test_%s", initial={"model": request.GET.get("tried")}),
    }
    return render(request, "providers/detail.html", context)


@require_POST
@member(Role.ADMIN)
def test(request: MemberRequest, pk: UUID) -> HttpResponse:
    provider, form = _provider(request, pk), ConnectionForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            return _test_and_show(request, provider, form.cleaned_data["model"])
    messages.error(request, " ".join(str(problem) for problems in form.errors.values() for problem in problems))
    return redirect(provider)


@require_POST
@member(Role.ADMIN)
def remove_price(request: MemberRequest, pk: UUID) -> HttpResponse:
    provider = _provider(request, pk)
    price = get_object_or_404(provider.prices, model=storable(request.POST.get("model", ""))[0])
    actions.remove_price(provider, price.model, actor=request.actor)
    return redirect(provider)


@require_POST
@member(Role.ADMIN)
def delete(request: MemberRequest, pk: UUID) -> HttpResponse:
    provider = _provider(request, pk)
    try:
        actions.delete_provider(provider, actor=request.actor)
    except ValidationError as refusal:
        messages.error(request, refusal.messages[0])
        return redirect(provider)
    messages.success(request, f"“{provider}” is deleted.")
    return redirect("providers:list", request.actor.project.slug)


def _provider(request: MemberRequest, pk: UUID) -> Provider:
    return get_object_or_404(Provider.objects.select_related("project"), project=request.actor.project, pk=pk)


def _model_line(name: str, types: list[str], prices: PriceList) -> dict[str, Any]:
    by_token = [] if types == [ModelType.TTS] else prices.rates(name)  # speech comes with no count of tokens
    return {
        "name": name,
        "types": [ModelType(each).label for each in types],
        "rates": [_dollars(rate) for rate in by_token],
        "unit_rates": [f"{_dollars(rate)} {words}" for rate, words in prices.unit_rates(name)],
        "entered": name in prices.entered,
    }


def _dollars(rate: float) -> str:
    """Whole cents at least, and every further digit that a price has."""
    return re.sub(r"0{1,4}$", "", f"${rate:,.6f}")


def _test_and_show(request: MemberRequest, provider: Provider, model: str = "") -> HttpResponse:
    finding = actions.check_connection(provider, model, actor=request.actor)
    messages.add_message(request, messages.SUCCESS if finding.ok else messages.ERROR, finding.message)
    page = provider.get_absolute_url() + (f"?{urlencode({'tried': model})}" if model and not finding.ok else "")
    return HttpResponseClientRedirect(page) if request.htmx else redirect(page)
