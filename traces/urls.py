from django.urls import path, re_path

from traces.api import curating as curating_api
from traces.api import intake, traces
from traces.spans import Level
from traces.views import curating, detail, lists, settings

pages = [
    path("traces/", lists.traffic, {"level": Level.RUN}, name="runs"),
    path("traces/spans/", lists.traffic, {"level": Level.SPAN}, name="spans"),
    path("traces/conversations/", lists.traffic, {"level": Level.CONVERSATION}, name="conversations"),
    path("traces/conversations/<int:pk>/", detail.conversation, name="conversation"),
    path("traces/add/", curating.add, name="add"),
    path("traces/settings/", settings.edit, name="settings"),
    path("traces/<str:trace_id>/", detail.run, name="run"),
    path("traces/<str:trace_id>/<str:span_id>/<str:part>/", detail.whole, name="whole"),
]
api = [
    path("traces", traces.Traces.as_view()),
    path("traces/settings", traces.Settings.as_view()),
    path("traces/<str:trace_id>", traces.OneTrace.as_view()),
    path("datasets/<str:name>/sources", curating_api.Sources.as_view()),
]
otlp = [re_path("^v1/traces/?$", intake.export)]
