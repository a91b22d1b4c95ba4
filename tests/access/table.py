"""routes.txt as objects, and the routes that the project really has."""

import re
from pathlib import Path
from typing import NamedTuple

from django.urls import get_resolver, resolve

from evalsite.urls import websocket_urlpatterns

ANY_ID = "00000000-0000-0000-0000-000000000000"
ADMIN_MODEL = re.compile(r"admin/\w+/\w+/")


class Line(NamedTuple):
    reader: str
    writer: str
    address: str
    form: str = ""

    @property
    def is_socket(self):
        return self.address.startswith("ws:")

    @property
    def is_api(self):
        return self.address.startswith(("/api/", "/v1/", "/metrics"))

    @property
    def is_admin(self):
        return self.address.startswith("/admin/")

    @property
    def names_an_object(self):
        return bool(re.search(r"{(?!unknown)|zebra", self.address))

    def url(self, samples):
        return self.address.removeprefix("ws:").replace("~", "/p/{project}").format_map(samples)

    def route(self, samples):
        path = self.url(samples).partition("?")[0]
        if self.is_socket:
            return next(f"ws:{one.pattern}" for one in websocket_urlpatterns if one.pattern.match(path[1:]))
        return _short(resolve(path).route)


def lines():
    text = Path(__file__).with_name("routes.txt").read_text()
    return [Line(*line.split()) for line in text.splitlines() if line and not line.startswith("#")]


def routes():
    return {*map(_short, _under(get_resolver(), "")), *(f"ws:{one.pattern}" for one in websocket_urlpatterns)}


def _under(resolver, prefix):
    for one in resolver.url_patterns:
        route = prefix + str(one.pattern).removeprefix("^" * bool(prefix))
        yield from _under(one, route) if hasattr(one, "url_patterns") else [route]


def _short(route):
    return model[0] if (model := ADMIN_MODEL.match(route)) else route
