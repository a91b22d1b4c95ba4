from django.urls import path

from evals import api as endpoints
from evals.views import editing, reading

pages = [
    path("evals/", reading.index, name="list"),
    path("evals/new/", editing.edit, name="new"),
    path("evals/<uuid:pk>/", reading.detail, name="detail"),
    path("evals/<uuid:pk>/edit/", editing.edit, name="edit"),
    path("evals/<uuid:pk>/versions/<int:number>/production/", editing.production, name="production"),
]
api = [
    path("evals", endpoints.Evals.as_view()),
    path("evals/<str:name>", endpoints.OneEval.as_view()),
    path("evals/<str:name>/versions", endpoints.Versions.as_view()),
    path("evals/<str:name>/production", endpoints.Production.as_view()),
    path("scorers/try", endpoints.Trial.as_view()),
]
