from django.urls import URLPattern, path

from history import api as endpoints

pages: list[URLPattern] = []
api = [path("audit", endpoints.Audit.as_view())]
