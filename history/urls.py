from django.urls import path

from history import api as endpoints
from history import views

pages = [path("audit/", views.audit, name="audit")]
api = [path("audit", endpoints.Audit.as_view())]
