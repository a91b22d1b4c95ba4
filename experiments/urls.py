from django.urls import path

from experiments.api import cells as cells_api
from experiments.api import compare as compare_api
from experiments.api import experiments as experiments_api
from experiments.views import cells, commands, compare, detail, listing, ranking, series
from experiments.views.setup import pages as setup

pages = [
    path("experiments/", listing.experiment_list, name="list"),
    path("experiments/new/", setup.new, name="new"),
    path("experiments/<uuid:pk>/edit/", setup.edit, name="edit"),
    path("experiments/<uuid:pk>/", detail.experiment_detail, name="detail"),
    path("experiments/<uuid:pk>/revisions/", detail.revision_list, name="revisions"),
    path("experiments/<uuid:pk>/cells/<int:cell_id>/", cells.cell_detail, name="cell"),
    path("experiments/<uuid:pk>/cells/<int:cell_id>/output/", cells.cell_output, name="cell-output"),
    path("experiments/<uuid:pk>/stop/", commands.stop, name="stop"),
    path("experiments/<uuid:pk>/rerun/", commands.run_again, name="rerun"),
    path("experiments/<uuid:pk>/rescore-like/", commands.rescore, name="rescore-like"),
    path("experiments/<uuid:pk>/pin/", commands.pin, name="pin"),
    path("experiments/<uuid:pk>/archive/", commands.archive, name="archive"),
    path("experiments/<uuid:pk>/delete/", commands.delete, name="delete"),
    path("experiments/<uuid:pk>/ranking/", ranking.ranking_page, name="ranking"),
    path("experiments/series/<uuid:pk>/", series.series_page, name="series"),
    path("experiments/compare/", compare.compare_page, name="compare"),
    path("experiments/compare/slices/", compare.compare_slices, name="compare-slices"),
    path("experiments/compare/rows/<int:scenario>/", compare.compare_row, name="compare-row"),
]
api = [
    path("compare", compare_api.Compare.as_view()),
    path("experiments", experiments_api.Experiments.as_view()),
    path("experiments/preview", experiments_api.Preview.as_view()),
    path("experiments/ingest", experiments_api.Ingest.as_view()),
    path("experiments/<uuid:pk>", experiments_api.Detail.as_view()),
    path("experiments/<uuid:pk>/revisions", experiments_api.Revisions.as_view()),
    path("experiments/<uuid:pk>/stop", experiments_api.Stop.as_view()),
    path("experiments/<uuid:pk>/rerun", experiments_api.Rerun.as_view()),
    path("experiments/<uuid:pk>/edit", experiments_api.Edit.as_view()),
    path("experiments/<uuid:pk>/edit/preview", experiments_api.EditPreview.as_view()),
    path("experiments/<uuid:pk>/rescore-like", experiments_api.RescoreLike.as_view()),
    path("experiments/<uuid:pk>/cells", cells_api.Cells.as_view()),
    path("experiments/<uuid:pk>/cells/<int:cell_id>", cells_api.CellDetail.as_view()),
    path("experiments/<uuid:pk>/cells/<int:cell_id>/comments", cells_api.Comments.as_view()),
]
websockets = [
    path("p/<slug:project>/experiments/live", listing.ListUpdates.as_asgi()),
    path("p/<slug:project>/experiments/<uuid:pk>/live", detail.DetailUpdates.as_asgi()),
]
