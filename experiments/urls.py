from django.urls import path

from experiments.api import cells as cells_api
from experiments.api import compare as compare_api
from experiments.api import experiments as experiments_api
from experiments.api import pairwise as pairwise_api
from experiments.api import parts as parts_api
from experiments.api import ranking as ranking_api
from experiments.api import results as results_api
from experiments.api import series as series_api
from experiments.api import verdicts as verdicts_api
from experiments.views import cells, commands, compare, detail, listing, pairwise, ranking, results, series
from experiments.views.setup import pages as setup

pages = [
    path("experiments/", listing.experiment_list, name="list"),
    path("experiments/new/", setup.new, name="new"),
    path("experiments/<uuid:pk>/edit/", setup.edit, name="edit"),
    path("experiments/<uuid:pk>/", detail.experiment_detail, name="detail"),
    path("experiments/<uuid:pk>/revisions/", detail.revision_list, name="revisions"),
    path("experiments/<uuid:pk>/cells/<int:cell_id>/", cells.cell_detail, name="cell"),
    path("experiments/<uuid:pk>/cells/<int:cell_id>/output/", cells.cell_output, name="cell-output"),
    path("experiments/<uuid:pk>/rows/<int:number>/", cells.side_by_side, name="row"),
    path("experiments/<uuid:pk>/stop/", commands.stop, name="stop"),
    path("experiments/<uuid:pk>/rerun/", commands.run_again, name="rerun"),
    path("experiments/<uuid:pk>/rescore-like/", commands.rescore, name="rescore-like"),
    path("experiments/<uuid:pk>/pin/", commands.pin, name="pin"),
    path("experiments/<uuid:pk>/archive/", commands.archive, name="archive"),
    path("experiments/<uuid:pk>/delete/", commands.delete, name="delete"),
    path("experiments/<uuid:pk>/save/", results.save, name="save"),
    path("experiments/<uuid:pk>/export/", results.export_results, name="export"),
    path("experiments/<uuid:pk>/ranking/", ranking.ranking_page, name="ranking"),
    path("experiments/series/<uuid:pk>/", series.series_page, name="series"),
    path("experiments/compare/", compare.compare_page, name="compare"),
    path("experiments/compare/slices/", compare.compare_slices, name="compare-slices"),
    path("experiments/compare/rows/<int:scenario>/", compare.compare_row, name="compare-row"),
    path("experiments/compare/pairwise/", pairwise.pairwise_page, name="pairwise"),
    path("experiments/compare/pairwise/cost/", pairwise.pairwise_cost, name="pairwise-cost"),
    path("experiments/compare/pairwise/<uuid:pk>/progress/", pairwise.pairwise_progress, name="pairwise-progress"),
    path("experiments/compare/pairwise/<uuid:pk>/stop/", pairwise.pairwise_stop, name="pairwise-stop"),
]
api = [
    path("compare", compare_api.Compare.as_view()),
    path("compare/rows", compare_api.ComparedRows.as_view()),
    path("compare/slices", compare_api.Slices.as_view()),
    path("compare/pairwise", pairwise_api.Judgings.as_view()),
    path("compare/pairwise/preview", pairwise_api.JudgingPreview.as_view()),
    path("pairwise/<uuid:pk>", pairwise_api.JudgingDetail.as_view()),
    path("pairwise/<uuid:pk>/rows", pairwise_api.Preferences.as_view()),
    path("pairwise/<uuid:pk>/stop", pairwise_api.StopJudging.as_view()),
    path("datasets/<str:name>/series", series_api.Series.as_view()),
    path("experiments/<uuid:pk>/ranking", ranking_api.Ranking.as_view()),
    path("experiments", experiments_api.Experiments.as_view()),
    path("experiments/preview", experiments_api.Preview.as_view()),
    path("experiments/ingest", experiments_api.Ingest.as_view()),
    path("experiments/ingest/prepare", experiments_api.PrepareIngest.as_view()),
    path("experiments/uploads/<uuid:upload>", parts_api.Upload.as_view()),
    path("experiments/uploads/<uuid:upload>/<int:start>", parts_api.Part.as_view()),
    path("experiments/<uuid:pk>/verdicts", verdicts_api.Verdicts.as_view()),
    path("experiments/<uuid:pk>", experiments_api.Detail.as_view()),
    path("experiments/<uuid:pk>/revisions", experiments_api.Revisions.as_view()),
    path("experiments/<uuid:pk>/stop", experiments_api.Stop.as_view()),
    path("experiments/<uuid:pk>/rerun", experiments_api.Rerun.as_view()),
    path("experiments/<uuid:pk>/edit", experiments_api.Edit.as_view()),
    path("experiments/<uuid:pk>/edit/preview", experiments_api.EditPreview.as_view()),
    path("experiments/<uuid:pk>/rescore-like", experiments_api.RescoreLike.as_view()),
    path("experiments/<uuid:pk>/save-outputs", results_api.SaveOutputs.as_view()),
    path("experiments/<uuid:pk>/export", results_api.Export.as_view()),
    path("experiments/<uuid:pk>/cells", cells_api.Cells.as_view()),
    path("experiments/<uuid:pk>/cells/<int:cell_id>", cells_api.CellDetail.as_view()),
    path("experiments/<uuid:pk>/cells/<int:cell_id>/comments", cells_api.Comments.as_view()),
]
websockets = [
    path("p/<slug:project>/experiments/live", listing.ListUpdates.as_asgi()),
    path("p/<slug:project>/experiments/<uuid:pk>/live", detail.DetailUpdates.as_asgi()),
]
