from django.urls import URLPattern, path

from experiments.api import compare as compare_api

pages: list[URLPattern] = []
api: list[URLPattern] = [path("compare", compare_api.Compare.as_view())]
