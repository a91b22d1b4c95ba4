from django.urls import path

from analysis.api import endpoints
from analysis.views import exams, trends, trust

pages = [
    path("evals/<uuid:pk>/analysis/", trends.trends, name="trends"),
    path("evals/<uuid:pk>/trust/", trust.trust, name="trust"),
    path("evals/<uuid:pk>/trust/sample/", trust.sample, name="sample"),
    path("evals/<uuid:pk>/trust/known-cases/", trust.known_cases, name="known_cases"),
    path("evals/<uuid:pk>/trust/exams/new/", exams.start, name="exam"),
    path("evals/<uuid:pk>/trust/exams/<int:exam_id>/stop/", exams.stop, name="stop_exam"),
]
api = [
    path("evals/<str:name>/analysis", endpoints.Analysis.as_view()),
    path("evals/<str:name>/trust", endpoints.Trust.as_view()),
    path("evals/<str:name>/disagreements", endpoints.Disagreements.as_view()),
    path("evals/<str:name>/sample", endpoints.Samples.as_view()),
    path("evals/<str:name>/known-cases", endpoints.KnownCases.as_view()),
    path("evals/<str:name>/exams", endpoints.Exams.as_view()),
    path("evals/<str:name>/exams/<int:exam_id>/stop", endpoints.StopExam.as_view()),
    path("experiments/<uuid:pk>/judges", endpoints.Judges.as_view()),
]
