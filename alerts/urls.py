from django.urls import path

from alerts import api as endpoints
from alerts.views import channels, overview, rules

pages = [
    path("alerts/", overview.index, name="list"),
    path("alerts/rules/new/", rules.edit, name="new_rule"),
    path("alerts/rules/<uuid:pk>/", rules.edit, name="rule"),
    path("alerts/rules/<uuid:pk>/delete/", rules.delete, name="delete_rule"),
    path("alerts/channels/", channels.index, name="channels"),
    path("alerts/channels/new/", channels.edit, name="new_channel"),
    path("alerts/channels/<uuid:pk>/", channels.detail, name="channel"),
    path("alerts/channels/<uuid:pk>/edit/", channels.edit, name="edit_channel"),
    path("alerts/channels/<uuid:pk>/test/", channels.test, name="test_channel"),
    path("alerts/channels/<uuid:pk>/delete/", channels.delete, name="delete_channel"),
]
api = [
    path("alerts/rules", endpoints.Rules.as_view()),
    path("alerts/rules/<str:reference>", endpoints.OneRule.as_view()),
    path("alerts/channels", endpoints.Channels.as_view()),
    path("alerts/channels/<str:reference>", endpoints.OneChannel.as_view()),
    path("alerts/channels/<str:reference>/test", endpoints.ChannelTest.as_view()),
    path("alerts/channels/<str:reference>/deliveries", endpoints.Deliveries.as_view()),
    path("alerts/messages", endpoints.Messages.as_view()),
]
