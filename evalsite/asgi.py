import gc

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from channels.sessions import SessionMiddlewareStack
from django.core.wsgi import get_wsgi_application
from django.urls import re_path

from evalsite.server.threads import OnThreads

pages = get_wsgi_application()

from evalsite.urls import websocket_urlpatterns  # noqa: E402 (needs the apps, which the line above loads)

sockets = URLRouter([*websocket_urlpatterns, re_path("", WebsocketDenier.as_asgi())])  # or an unknown path is a 500
application = ProtocolTypeRouter({"http": OnThreads(pages), "websocket": SessionMiddlewareStack(sockets)})
gc.freeze()  # or each full collection would stop every request while it looks through all that was imported
