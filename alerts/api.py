from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.roles import Role
from alerts.actions import channels, rules
from alerts.models import Channel, Delivery, Message, Rule
from evals.models import Eval
from evalsite.api.endpoint import Endpoint


class RuleFields(serializers.ModelSerializer[Rule]):
    eval = serializers.CharField()
    channels = serializers.ListField(
        child=serializers.CharField(), source="channel_names", required=False, max_length=channels.MAX_CHANNELS
    )

    class Meta:
        model = Rule
        read_only_fields = ["way", "status", "firing_since", "value", "sample", "left_out", "checked_at"]
        fields = ["id", "eval", *rules.SETTINGS, "channels", *read_only_fields]

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        project = self.context["actor"].project
        if "eval" in given:
            given["eval"] = Eval.find(project, given["eval"], "eval")
        if "channel_names" in given:
            given["channels"] = [Channel.find(project, name, "channels") for name in given.pop("channel_names")]
        return given


class RuleChanges(RuleFields):
    eval = serializers.CharField(required=False)

    class Meta(RuleFields.Meta):
        extra_kwargs = {name: {"required": False} for name in rules.SETTINGS}


class ChannelFields(serializers.ModelSerializer[Channel]):
    url = serializers.CharField(write_only=True, required=False)

    class Meta:
        model = Channel
        fields = ["id", "name", "kind", "url", "host", "recipients", "events"]
        read_only_fields = ["host"]


class ChannelChanges(ChannelFields):
    class Meta(ChannelFields.Meta):
        extra_kwargs = {"name": {"required": False}, "kind": {"required": False}}


class MessageFields(serializers.ModelSerializer[Message]):
    class Meta:
        model = Message
        fields = ["id", "event", "title", "text", "path", "data", "created_at"]


class DeliveryFields(serializers.ModelSerializer[Delivery]):
    message = MessageFields()

    class Meta:
        model = Delivery
        fields = ["id", "key", "status", "attempts", "log", "message"]


class Rules(Endpoint):
    def get(self, request: Request) -> Response:
        found = Rule.objects.filter(project=self.actor.project).select_related("eval").prefetch_related("channels")
        return self.page(found, RuleFields, "name")

    def post(self, request: Request) -> Response:
        return Response(RuleFields(rules.create_rule(**self.read(RuleFields), actor=self.actor)).data, status=201)


class OneRule(Endpoint):
    def get(self, request: Request, reference: str) -> Response:
        return Response(RuleFields(Rule.find(self.actor.project, reference)).data)

    def patch(self, request: Request, reference: str) -> Response:
        rule = rules.update_rule(Rule.find(self.actor.project, reference), **self.read(RuleChanges), actor=self.actor)
        return Response(RuleFields(rule).data)

    def delete(self, request: Request, reference: str) -> Response:
        rules.delete_rule(Rule.find(self.actor.project, reference), actor=self.actor)
        return Response(status=204)


class ChannelEndpoint(Endpoint):
    writer = Role.ADMIN

    def channel(self, reference: str) -> Channel:
        return Channel.find(self.actor.project, reference)

    def saved(self, channel: Channel, secret: str, status: int = 200) -> Response:
        return Response({**ChannelFields(channel).data, "secret": secret or None}, status=status)


class Channels(ChannelEndpoint):
    def get(self, request: Request) -> Response:
        return self.page(Channel.objects.filter(project=self.actor.project), ChannelFields, "name")

    def post(self, request: Request) -> Response:
        return self.saved(*channels.create_channel(**self.read(ChannelFields), actor=self.actor), status=201)


class OneChannel(ChannelEndpoint):
    def get(self, request: Request, reference: str) -> Response:
        return Response(ChannelFields(self.channel(reference)).data)

    def patch(self, request: Request, reference: str) -> Response:
        changes = self.read(ChannelChanges)
        return self.saved(*channels.update_channel(self.channel(reference), **changes, actor=self.actor))

    def delete(self, request: Request, reference: str) -> Response:
        channels.delete_channel(self.channel(reference), actor=self.actor)
        return Response(status=204)


class ChannelTest(ChannelEndpoint):
    def post(self, request: Request, reference: str) -> Response:
        return Response(DeliveryFields(channels.send_test(self.channel(reference), actor=self.actor)).data)


class Deliveries(ChannelEndpoint):
    def get(self, request: Request, reference: str) -> Response:
        return self.page(self.channel(reference).deliveries.select_related("message"), DeliveryFields, "-id")


class Messages(Endpoint):
    def get(self, request: Request) -> Response:
        return self.page(Message.objects.filter(project=self.actor.project), MessageFields, "-id")
