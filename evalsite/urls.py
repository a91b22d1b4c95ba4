"""Each app's urls.py lists its `pages` (under a project), its `api` and, if it has them, its `websockets`."""

from django.contrib import admin
from django.urls import include, path, re_path

from accounts import urls as accounts
from agents import urls as agents
from alerts import urls as alerts
from analysis import urls as analysis
from datasets import urls as datasets
from evals import urls as evals
from evalsite.api import reference
from evalsite.api.errors import no_such_endpoint
from evalsite.metrics import metrics
from evalsite.pages.faults import fault
from evalsite.pages.search import search
from experiments import urls as experiments
from history import urls as history
from media import urls as media
from monitoring import urls as monitoring
from playground import urls as playground
from promotions import urls as promotions
from prompts import urls as prompts
from providers import urls as providers
from traces import urls as traces

APPS = {
    "accounts": accounts,
    "agents": agents,
    "alerts": alerts,
    "analysis": analysis,
    "datasets": datasets,
    "evals": evals,
    "experiments": experiments,
    "history": history,
    "media": media,
    "monitoring": monitoring,
    "promotions": promotions,
    "playground": playground,
    "prompts": prompts,
    "providers": providers,
    "traces": traces,
}

urlpatterns = [
    *accounts.site_pages,
    *(path("p/<slug:project>/", include((app.pages, name))) for name, app in APPS.items()),
    path("p/<slug:project>/search/", search, name="search"),
    *(path("api/v1/", include(app.api)) for app in APPS.values()),
    *traces.otlp,
    path("api/v1/openapi.json", reference.schema, name="api-schema"),
    path("api/docs", reference.reference, name="api-reference"),
    re_path("^api/", no_such_endpoint),
    path("admin/", admin.site.urls),
    path("metrics", metrics),
]

handler500 = fault

websocket_urlpatterns = [route for app in APPS.values() for route in getattr(app, "websockets", [])]
