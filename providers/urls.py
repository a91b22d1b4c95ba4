from django.urls import path

from providers import api as endpoints
from providers import views

pages = [
    path("providers/", views.providers, name="list"),
    path("providers/add/", views.add, name="add"),
    path("providers/<uuid:pk>/", views.detail, name="detail"),
    path("providers/<uuid:pk>/edit/", views.edit, name="edit"),
    path("providers/<uuid:pk>/test/", views.test, name="test"),
    path("providers/<uuid:pk>/remove-price/", views.remove_price, name="remove-price"),
    path("providers/<uuid:pk>/delete/", views.delete, name="delete"),
]
api = [
    path("providers", endpoints.Providers.as_view()),
    path("providers/<str:reference>", endpoints.OneProvider.as_view()),
    path("providers/<str:reference>/test", endpoints.Connection.as_view()),
    path("providers/<str:reference>/prices", endpoints.Prices.as_view()),
]
