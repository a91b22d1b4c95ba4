from django.urls import URLPattern, path

from prompts import api as endpoints

pages: list[URLPattern] = []
api = [
    path("prompts", endpoints.Prompts.as_view()),
    path("prompts/<str:name>", endpoints.OnePrompt.as_view()),
]
