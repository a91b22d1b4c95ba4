import gc

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.sessions import SessionMiddlewareStack
from django.core.wsgi import get_wsgi_application

from evalsite.server.threads import OnThreads

pages = get_wsgi_application()

from evalsite.urls import websocket_urlpatterns  # noqa: E402 (needs the apps, which the line above loads)

application = ProtocolTypeRouter(
    {"http": OnThreads(pages), "websocket": SessionMiddlewareStack(URLRouter(websocket_urlpatterns))}
)
gc.freeze()  # or each full collection would stop every request while it looks through all that was imported
