import re
from uuid import UUID

from django import forms
from django.conf import settings
from django.contrib import messages
from django.core.validators import EmailValidator
from django.db.models import OuterRef, Subquery
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts.roles import Role
from alerts.actions import channels
from alerts.models import Channel, Delivery
from alerts.sending import NO_EMAIL
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_on
from evalsite.pages.paging import Window

ADVICE = {
    "slack": "In Slack, add an incoming webhook to an app, choose its channel, and copy its URL.",
    "webhook": "Each message is posted as JSON, signed with a secret that you see once after saving.",
    "email": "One email goes to all the recipients.",
}


class ChannelForm(forms.Form):
    name = forms.CharField(max_length=120)
    url = forms.CharField(
        label="URL",
        help_text="Stored encrypted, and never shown again.",
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password", "hx-preserve": "true"}),
    )
    recipients = forms.CharField(help_text="Addresses, with commas between them.")
    events = forms.MultipleChoiceField(choices=Channel.Event, required=False, widget=forms.CheckboxSelectMultiple)

    def __init__(self, kind: str, channel: Channel | None, data: QueryDict | None) -> None:
        super().__init__(data, initial=vars(channel) if channel else None)
        if channel:
            self.initial = {**self.initial, "recipients": ", ".join(channel.recipients)}
            self.fields["url"].required = False
            self.fields["url"].help_text = f"Leave it empty to keep the one at {channel.host}."
        del self.fields["url" if kind == Channel.Kind.EMAIL else "recipients"]

    def clean_recipients(self) -> list[str]:
        addresses = re.findall(r"[^,;\s]+", self.cleaned_data["recipients"])
        for address in addresses:
            EmailValidator("“%(value)s” is not an email address.")(address)
        return addresses


@member(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    latest = Delivery.objects.filter(channel=OuterRef("pk")).order_by("-pk").values("status")[:1]
    found = Channel.objects.filter(project=request.actor.project).annotate(latest=Subquery(latest))
    return render(request, "alerts/channels.html", {"channels": found.prefetch_related("rules")})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    return _show(request, _channel(request, pk))


@never_cache
@member(Role.ADMIN)
def edit(request: MemberRequest, pk: UUID | None = None) -> HttpResponse:
    channel, asked = _channel(request, pk) if pk else None, request.GET.get("kind")
    kind = channel.kind if channel else asked if asked in Channel.Kind.values else Channel.Kind.SLACK
    form = ChannelForm(str(kind), channel, request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            if channel:
                channel, secret = channels.update_channel(channel, **form.cleaned_data, actor=request.actor)
            else:
                channel, secret = channels.create_channel(**form.cleaned_data, kind=str(kind), actor=request.actor)
            if not request.htmx and not secret:
                return redirect(channel)
            response = _show(request, channel, secret)  # a redirect would have to keep the secret somewhere
            response["HX-Replace-Url"] = channel.get_absolute_url()
            return response
    context = {
        "form": form,
        "channel": channel,
        "kind": kind,
        "kinds": Channel.Kind.choices,
        "advice": ADVICE[str(kind)],
    }
    context["obstacle"] = NO_EMAIL if kind == Channel.Kind.EMAIL and not settings.SENDS_EMAIL else ""
    return render(request, "alerts/channel_form.html", context)


@require_POST
@member(Role.ADMIN)
def test(request: MemberRequest, pk: UUID) -> HttpResponse:
    delivery = channels.send_test(_channel(request, pk), actor=request.actor)
    if delivery.status == Delivery.Status.DELIVERED:
        messages.success(request, "The test was delivered.")
    else:
        messages.error(request, f"The test was not delivered. {delivery.log[-1]['outcome']}")
    return redirect(delivery.channel)


@require_POST
@member(Role.ADMIN)
def delete(request: MemberRequest, pk: UUID) -> HttpResponse:
    channel = _channel(request, pk)
    channels.delete_channel(channel, actor=request.actor)
    messages.success(request, f"“{channel}” is deleted.")
    return redirect("alerts:channels", request.actor.project.slug)


def _channel(request: MemberRequest, pk: UUID) -> Channel:
    return get_object_or_404(Channel.objects.select_related("project"), project=request.actor.project, pk=pk)


def _show(request: MemberRequest, channel: Channel, secret: str = "") -> HttpResponse:
    window = Window.of(channel.deliveries.count(), request.GET)
    deliveries = channel.deliveries.select_related("message").order_by("-pk")[window.slice]
    context = {"channel": channel, "secret": secret, "deliveries": deliveries, "window": window}
    return render(request, "alerts/channel.html", context | {"linked": bool(settings.PUBLIC_URL)})
