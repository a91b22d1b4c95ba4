"""A real server, and a small OpenID Connect provider on a loopback port."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import pytest


class IdentityProvider(BaseHTTPRequestHandler):
    def do_GET(self):
        url, base = urlsplit(self.path), self.server.url
        if url.path == "/authorization":
            asked = dict(parse_qsl(url.query))
            self.send_response(302)
            self.send_header("Location", f"{asked['redirect_uri']}?{urlencode({'code': 'c', 'state': asked['state']})}")
            self.end_headers()
        elif url.path == "/userinfo":
            self.answer(self.server.claims)
        elif self.requestline.split()[1] != "/.well-known/openid-configuration" or self.server.discoveries == 0:
            self.send_error(404)
        else:
            self.server.discoveries -= 1
            self.answer({f"{name}_endpoint": f"{base}/{name}" for name in ("authorization", "token", "userinfo")})

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer({"access_token": "token", "token_type": "Bearer"})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def identity():
    with ThreadingHTTPServer(("127.0.0.1", 0), IdentityProvider) as provider:
        provider.discoveries = 100
        provider.url = f"http://127.0.0.1:{provider.server_port}"
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        yield provider
        provider.shutdown()


@pytest.mark.slow
def test_only_an_invited_and_verified_address_gets_in(own_server, identity):
    own_server.environment |= {
        "EVALSITE_OIDC_URL": f"{identity.url}/",
        "EVALSITE_OIDC_CLIENT_ID": "evalsite",
        "EVALSITE_OIDC_CLIENT_SECRET": "secret",
        "NO_PROXY": "127.0.0.1",
    }
    own_server.start()

    def arrive(**claims):
        identity.claims = {"sub": "1", "name": "Newcomer", "email": "New@example.com", "email_verified": True} | claims
        with httpx.Client(base_url=own_server.url, follow_redirects=True, trust_env=False, timeout=60) as browser:
            return browser.get(re.search(r'href="(/sign-in/oidc/[^"]*)"', browser.get("/p/team/keys/").text)[1])

    assert "has no account here" in arrive().text
    with own_server.api("team") as api:
        api.post("/invitations", json={"email": "new@example.com", "role": "editor"})
        assert "no verified email" in arrive(email_verified=False).text
        assert [arrive().url.path for _ in range(2)] == ["/p/team/keys/"] * 2
        assert [(one["name"], one["role"]) for one in api.get("/members").json()["results"]] == [("Newcomer", "editor")]
    for identity.discoveries in (0, 1):  # it is down at the first step, or at the second
        assert "cannot be reached" in arrive().text
    assert (
        "did not succeed"
        in httpx.get(
            f"{own_server.url}/sign-in/oidc/callback/?code=c&state=unknown", follow_redirects=True, trust_env=False
        ).text
    )
