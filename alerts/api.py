from datetime import datetime
from functools import partial
from typing import Any, Literal
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.roles import Role
from alerts.actions import channels, rules
from alerts.metrics import Metric
from alerts.models import Channel, Delivery, Message, Rule
from evals.models import Eval
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, filled


class RuleFields(serializers.ModelSerializer[Rule]):
    eval = serializers.CharField()
    channels = serializers.ListField(child=serializers.CharField(), required=False, max_length=channels.MAX_CHANNELS)

    class Meta:
        model = Rule
        fields = ["eval", *rules.SETTINGS, "channels"]

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        project = self.context["actor"].project
        if "eval" in given:
            given["eval"] = Eval.find(project, given["eval"], "eval")
        if "channels" in given:
            given["channels"] = [Channel.find(project, name, "channels") for name in given["channels"]]
        return given


class RuleJson(TypedDict):
    id: UUID
    name: str
    eval: str
    metric: Metric
    way: Literal["above", "below"]
    threshold: float
    window_minutes: int
    min_sample: int
    enabled: bool
    channels: list[str]
    status: Literal["ok", "firing", "waiting", "paused"]
    firing_since: datetime | None
    value: float | None
    sample: int
    left_out: int
    checked_at: datetime | None


class ChannelJson(TypedDict):
    id: UUID
    name: str
    kind: Channel.Kind
    host: str
    recipients: list[str]
    events: list[Channel.Event]


class SavedChannelJson(ChannelJson):
    """`secret` signs a webhook's messages, and is given only when it is new."""

    secret: str | None


class AlertMessageJson(TypedDict):
    id: int
    event: str
    title: str
    text: str
    path: str
    data: dict[str, Any]
    created_at: datetime


class AttemptJson(TypedDict):
    at: datetime
    outcome: str


class DeliveryJson(TypedDict):
    id: int
    key: UUID
    status: Delivery.Status
    attempts: int
    log: list[AttemptJson]
    message: AlertMessageJson


def rule_json(rule: Rule) -> RuleJson:
    return filled(RuleJson, rule, eval=rule.eval.name, channels=rule.channel_names)


def delivery_json(delivery: Delivery) -> DeliveryJson:
    return filled(DeliveryJson, delivery, message=filled(AlertMessageJson, delivery.message))


class RuleChanges(RuleFields):
    eval = serializers.CharField(required=False)

    class Meta(RuleFields.Meta):
        extra_kwargs = {name: {"required": False} for name in rules.SETTINGS}


class ChannelFields(serializers.ModelSerializer[Channel]):
    url = serializers.CharField(required=False)

    class Meta:
        model = Channel
        fields = ["name", "kind", "url", "recipients", "events"]


class ChannelChanges(ChannelFields):
    class Meta(ChannelFields.Meta):
        extra_kwargs = {"name": {"required": False}, "kind": {"required": False}}


class Rules(Endpoint):
    def get(self, request: Request) -> Page[RuleJson]:
        """List alert rules."""
        found = Rule.objects.filter(project=self.actor.project).select_related("eval").prefetch_related("channels")
        return self.paged(found, rule_json, "name")

    def post(self, request: Request, body: Body[RuleFields]) -> Created[RuleJson]:
        """Create an alert rule."""
        return rule_json(rules.create_rule(**body.read(), actor=self.actor))


class OneRule(Endpoint):
    def get(self, request: Request, reference: str) -> RuleJson:
        """Get an alert rule."""
        return rule_json(Rule.find(self.actor.project, reference))

    def patch(self, request: Request, reference: str, body: Body[RuleChanges]) -> RuleJson:
        """Change an alert rule."""
        rule = rules.update_rule(Rule.find(self.actor.project, reference), **body.read(), actor=self.actor)
        return rule_json(rule)

    def delete(self, request: Request, reference: str) -> None:
        """Delete an alert rule."""
        rules.delete_rule(Rule.find(self.actor.project, reference), actor=self.actor)


class ChannelEndpoint(Endpoint):
    writer = Role.ADMIN

    def channel(self, reference: str) -> Channel:
        return Channel.find(self.actor.project, reference)

    def saved(self, channel: Channel, secret: str) -> SavedChannelJson:
        return filled(SavedChannelJson, channel, secret=secret or None)


class Channels(ChannelEndpoint):
    def get(self, request: Request) -> Page[ChannelJson]:
        """List channels."""
        return self.paged(Channel.objects.filter(project=self.actor.project), partial(filled, ChannelJson), "name")

    def post(self, request: Request, body: Body[ChannelFields]) -> Created[SavedChannelJson]:
        """Create a channel."""
        return self.saved(*channels.create_channel(**body.read(), actor=self.actor))


class OneChannel(ChannelEndpoint):
    def get(self, request: Request, reference: str) -> ChannelJson:
        """Get a channel."""
        return filled(ChannelJson, self.channel(reference))

    def patch(self, request: Request, reference: str, body: Body[ChannelChanges]) -> SavedChannelJson:
        """Change a channel."""
        changes = body.read()
        return self.saved(*channels.update_channel(self.channel(reference), **changes, actor=self.actor))

    def delete(self, request: Request, reference: str) -> None:
        """Delete a channel."""
        channels.delete_channel(self.channel(reference), actor=self.actor)


class ChannelTest(ChannelEndpoint):
    def post(self, request: Request, reference: str) -> DeliveryJson:
        """Test a channel."""
        return delivery_json(channels.send_test(self.channel(reference), actor=self.actor))


class Deliveries(ChannelEndpoint):
    def get(self, request: Request, reference: str) -> Page[DeliveryJson]:
        """List deliveries."""
        return self.paged(self.channel(reference).deliveries.select_related("message"), delivery_json, "-id")


class Messages(Endpoint):
    def get(self, request: Request) -> Page[AlertMessageJson]:
        """List alert messages."""
        return self.paged(Message.objects.filter(project=self.actor.project), partial(filled, AlertMessageJson), "-id")
