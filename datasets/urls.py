from django.urls import path

from datasets.api import datasets as datasets_api
from datasets.api import importing as importing_api
from datasets.api import rows as rows_api
from datasets.api import versions as versions_api
from datasets.views import datasets, importing, proposals, rows, versions

pages = [
    path("datasets/", datasets.dataset_list, name="list"),
    path("datasets/new/", datasets.new_dataset, name="new"),
    path("datasets/import/", importing.choose_file, name="import"),
    path("datasets/import/<uuid:pk>/", importing.upload_page, name="upload"),
    path("datasets/<uuid:pk>/", rows.row_list, name="detail"),
    path("datasets/<uuid:pk>/export/", rows.export_rows, name="export"),
    path("datasets/<uuid:pk>/rows/", rows.change_rows, name="change-rows"),
    path("datasets/<uuid:pk>/rows/new/", rows.new_row, name="new-row"),
    path("datasets/<uuid:pk>/rows/<int:scenario>/", rows.row_detail, name="row"),
    path("datasets/<uuid:pk>/rows/<int:scenario>/erase/", rows.erase, name="erase"),
    path("datasets/<uuid:pk>/proposals/", proposals.queue, name="proposals"),
    path("datasets/<uuid:pk>/versions/", versions.version_list, name="versions"),
    path("datasets/<uuid:pk>/versions/changes/", versions.changes, name="changes"),
    path("datasets/<uuid:pk>/versions/<int:number>/", versions.describe, name="describe"),
    path("datasets/<uuid:pk>/versions/<int:number>/restore/", versions.restore, name="restore"),
    path("datasets/<uuid:pk>/settings/", datasets.settings, name="settings"),
]
api = [
    path("datasets", datasets_api.Datasets.as_view()),
    path("datasets/import", importing_api.Import.as_view()),
    path("datasets/import/preview", importing_api.Preview.as_view()),
    path("datasets/uploads", importing_api.Uploads.as_view()),
    path("datasets/uploads/<uuid:pk>", importing_api.UploadDetail.as_view()),
    path("datasets/<str:name>", datasets_api.Detail.as_view()),
    path("datasets/<str:name>/columns", datasets_api.Columns.as_view()),
    path("datasets/<str:name>/columns/<path:column>", datasets_api.Column.as_view()),
    path("datasets/<str:name>/export", rows_api.Export.as_view()),
    path("datasets/<str:name>/rows", rows_api.Rows.as_view()),
    path("datasets/<str:name>/rows/edit", rows_api.EditRows.as_view()),
    path("datasets/<str:name>/rows/delete", rows_api.DeleteRows.as_view()),
    path("datasets/<str:name>/rows/<int:scenario>", rows_api.OneRow.as_view()),
    path("datasets/<str:name>/rows/<int:scenario>/review", rows_api.Review.as_view()),
    path("datasets/<str:name>/rows/<int:scenario>/erase", rows_api.Erase.as_view()),
    path("datasets/<str:name>/versions", versions_api.Versions.as_view()),
    path("datasets/<str:name>/versions/<int:number>", versions_api.Version.as_view()),
    path("datasets/<str:name>/versions/<int:number>/restore", versions_api.Restore.as_view()),
    path("datasets/<str:name>/changes", versions_api.Changes.as_view()),
]
