from typing import Any

from a2wsgi import WSGIMiddleware
from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import SessionMiddlewareStack
from django.core.wsgi import get_wsgi_application

# Every view is synchronous. On a fixed pool of threads each keeps its database connection, and exports stream;
# Django's ASGI handler would start a thread for each request, and gather a stream in memory first.
pages: Any = get_wsgi_application()

from evalsite.urls import websocket_urlpatterns  # noqa: E402 (needs the apps, which the line above loads)

application = ProtocolTypeRouter(
    {
        "http": WSGIMiddleware(pages, workers=16),
        "websocket": SessionMiddlewareStack(URLRouter(websocket_urlpatterns)),
    }
)
