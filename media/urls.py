from django.urls import URLPattern, path

from media import views

pages = [
    path("media/<str:name>", views.file, name="file"),
    path("media/<str:name>/thumbnail", views.file, name="thumbnail"),
]
api: list[URLPattern] = []
