from django.urls import path

from agents.api import agents as agent_endpoints
from agents.api import services as service_endpoints
from agents.views import reading, services
from agents.views.editing import page

pages = [
    path("agents/", reading.index, name="list"),
    path("agents/new/", page.edit, name="new"),
    path("agents/<uuid:pk>/", reading.detail, name="detail"),
    path("agents/<uuid:pk>/edit/", page.edit, name="edit"),
    path("agents/<uuid:pk>/discard/", page.discard, name="discard"),
    path("agents/<uuid:pk>/archive/", page.archive, name="archive"),
    path("agents/<uuid:pk>/versions/", reading.versions, name="versions"),
    path("agents/<uuid:pk>/diff/", reading.diff, name="diff"),
    path("services/", services.index, name="services"),
    path("services/add/", services.edit, name="add-service"),
    path("services/<uuid:pk>/", services.detail, name="service"),
    path("services/<uuid:pk>/edit/", services.edit, name="edit-service"),
    path("services/<uuid:pk>/delete/", services.delete, name="delete-service"),
]
api = [
    path("agents", agent_endpoints.Agents.as_view()),
    path("agents/<str:reference>", agent_endpoints.OneAgent.as_view()),
    path("agents/<str:reference>/versions", agent_endpoints.Versions.as_view()),
    path("agents/<str:reference>/draft", agent_endpoints.OwnDraft.as_view()),
    path("agents/<str:reference>/diff", agent_endpoints.Diff.as_view()),
    path("agents/<str:reference>/try", agent_endpoints.TryAgent.as_view()),
    path("services", service_endpoints.Services.as_view()),
    path("services/<str:reference>", service_endpoints.OneService.as_view()),
    path("services/<str:reference>/try", service_endpoints.TryService.as_view()),
]
