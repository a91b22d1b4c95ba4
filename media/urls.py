from django.urls import path

from media import api as endpoints
from media import views

pages = [
    path("media/<str:name>", views.file, name="file"),
    path("media/<str:name>/thumbnail", views.file, {"thumbnail": True}, name="thumbnail"),
]
api = [
    path("media", endpoints.Uploads.as_view()),
    path("media/<str:digest>", endpoints.Content.as_view()),
]
