from django.urls import URLPattern, path

from providers import api as endpoints

pages: list[URLPattern] = []
api = [
    path("providers", endpoints.Providers.as_view()),
    path("providers/<str:reference>", endpoints.OneProvider.as_view()),
    path("providers/<str:reference>/test", endpoints.Connection.as_view()),
    path("providers/<str:reference>/prices", endpoints.Prices.as_view()),
]
