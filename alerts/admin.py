from django.contrib import admin

from alerts.models import Channel, Delivery, Message, Rule
from evalsite.admin.records import ProjectRecords


@admin.register(Rule)
class RuleAdmin(ProjectRecords):
    list_display = ["name", "project", "eval", "condition", "status"]
    list_select_related = ["project", "eval"]
    search_fields = ["name"]


@admin.register(Channel)
class ChannelAdmin(ProjectRecords):
    list_display = ["name", "project", "kind", "destination"]
    fields = ["name", "project", "kind", "destination", "events"]
    list_select_related = ["project"]
    search_fields = ["name"]


@admin.register(Message)
class MessageAdmin(ProjectRecords):
    list_display = ["title", "event", "created_at"]


@admin.register(Delivery)
class DeliveryAdmin(ProjectRecords):
    project_path = "channel__project"
    list_display = ["message", "channel", "status", "attempts"]
    list_select_related = ["message", "channel"]
    list_filter = ["status"]
