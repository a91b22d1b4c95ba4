from django.urls import path

from evals import api as endpoints
from evals.views import authoring, reading, versions
from evals.views.editing.page import edit

pages = [
    path("evals/", reading.index, name="list"),
    path("evals/new/", edit, name="new"),
    path("evals/describe/", authoring.describe, name="describe"),
    path("evals/<uuid:pk>/", reading.detail, name="detail"),
    path("evals/<uuid:pk>/edit/", edit, name="edit"),
    path("evals/<uuid:pk>/describe/", authoring.describe, name="describe"),
    path("evals/<uuid:pk>/versions/", versions.index, name="versions"),
    path("evals/<uuid:pk>/diff/", versions.diff, name="diff"),
    path("evals/<uuid:pk>/versions/<int:number>/production/", versions.production, name="production"),
    path("evals/<uuid:pk>/versions/<int:number>/restore/", versions.restore, name="restore"),
]
api = [
    path("evals", endpoints.Evals.as_view()),
    path("evals/<str:name>", endpoints.OneEval.as_view()),
    path("evals/<str:name>/versions", endpoints.Versions.as_view()),
    path("evals/<str:name>/production", endpoints.Production.as_view()),
    path("evals/<str:name>/restore", endpoints.Restore.as_view()),
    path("evals/<str:name>/diff", endpoints.Diff.as_view()),
    path("evals/<str:name>/author", endpoints.Authoring.as_view()),
    path("scorers", endpoints.Kinds.as_view()),
    path("scorers/try", endpoints.Trial.as_view()),
]
