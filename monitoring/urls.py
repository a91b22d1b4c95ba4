from django.urls import path

from monitoring.api import grading as grading_api
from monitoring.api import results as results_api
from monitoring.api import watching as watching_api
from monitoring.views import editing, grading, rescoring, results, watching

pages = [
    path("evals/<uuid:pk>/results/", results.index, name="results"),
    path("evals/<uuid:pk>/results/dataset/", results.to_dataset, name="to_dataset"),
    path("evals/results/<int:pk>/", results.detail, name="result"),
    path("evals/<uuid:pk>/live/", watching.live, name="live"),
    path("evals/<uuid:pk>/live/preview/", watching.preview, name="preview"),
    path("evals/<uuid:pk>/live/switch/", watching.switch, name="switch"),
    path("evals/<uuid:pk>/live/go-ahead/<int:number>/", watching.go_ahead, name="go_ahead"),
    path("evals/<uuid:pk>/rescore/", rescoring.start, name="rescore"),
    path("evals/<uuid:pk>/rescore/cancel/", rescoring.stop, name="cancel"),
    path("evals/<uuid:pk>/rescore/not-now/", rescoring.not_now, name="put_off"),
    path("evals/<uuid:pk>/impact/", editing.impact, name="impact"),
    path("evals/<uuid:pk>/would-skip/", editing.would_skip, name="would_skip"),
    path("evals/<uuid:pk>/mend/", editing.mend, name="mend"),
    path("grading/", grading.queue, name="queue"),
    path("grading/<int:pk>/", grading.item, name="question"),
]
api = [
    path("evals/<str:name>/live", watching_api.Live.as_view()),
    path("evals/<str:name>/go-ahead", watching_api.GoAhead.as_view()),
    path("evals/<str:name>/rescore", watching_api.Rescoring.as_view()),
    path("evals/<str:name>/rescore/cancel", watching_api.Cancel.as_view()),
    path("evals/<str:name>/results", results_api.Results.as_view()),
    path("evals/<str:name>/results/dataset", results_api.ToDataset.as_view()),
    path("evals/<str:name>/impact", results_api.Impact.as_view()),
    path("evals/<str:name>/mend", results_api.Mend.as_view()),
    path("results/<int:pk>", results_api.OneResult.as_view()),
    path("results/<int:pk>/correction", results_api.Correction.as_view()),
    path("grading", grading_api.Queue.as_view()),
    path("grading/claim", grading_api.Claim.as_view()),
    path("grading/<int:pk>", grading_api.OneQuestion.as_view()),
    path("grading/<int:pk>/answer", grading_api.Answer.as_view()),
]
websockets = [path("p/<slug:project>/evals/<uuid:pk>/updates", watching.Updates.as_asgi())]
