from django.urls import path

from datasets.api import importing, rows
from datasets.views import datasets

pages = [
    path("datasets/", datasets.dataset_list, name="list"),
    path("datasets/import/", datasets.dataset_list, name="import"),
    path("datasets/<uuid:pk>/", datasets.detail, name="detail"),
]
api = [
    path("datasets/import", importing.Import.as_view()),
    path("datasets/<str:name>/rows", rows.Rows.as_view()),
]
