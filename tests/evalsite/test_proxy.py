"""Behind a real nginx, with the configuration that the docs show."""

import os
import shutil
import ssl
import subprocess
import threading

import httpx
import pytest
from playwright.sync_api import expect

from tests.evalsite.test_backups import fill
from tests.experiments.factories import NUMBER, STRONG, accepted
from tests.support.deployment import entries, free_port
from tests.support.examples import examples
from tests.support.provider import add_up, failure
from tests.support.pumps import eventually

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
CERTIFY = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
BUFFERS = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))

pytestmark = pytest.mark.skipif(not NGINX, reason="It needs nginx.")


class Proxied:
    def __init__(self, deployment, folder):
        port = free_port()
        self.url, self.folder = f"https://127.0.0.1:{port}", folder
        deployment.variables["EVALSITE_URL"] = self.url
        self.web = deployment.web()
        deployment.worker()
        self.web.listening().healthy()
        [example] = examples("docs/deploying.md", only=["Behind a TLS proxy"])
        site = example.code.replace(":8000;", f":{self.web.port};").replace(" 443 ", f" 127.0.0.1:{port} ")
        (folder / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {BUFFERS} {site} }}"
        )
        files = ["-keyout", "evalsite.key", "-out", "evalsite.crt"]
        subprocess.run([*CERTIFY.split(), *files], cwd=folder, capture_output=True, check=True)
        self.nginx = subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"])
        eventually((folder / "nginx.pid").exists)

    def client(self, source="127.0.0.1", path="", **options):
        trust = ssl.create_default_context(cafile=self.folder / "evalsite.crt")
        transport = httpx.HTTPTransport(verify=trust, local_address=source)
        return httpx.Client(base_url=self.url + path, transport=transport, trust_env=False, timeout=60, **options)


@pytest.fixture
def proxied(deployment, tmp_path):
    proxied = Proxied(deployment, tmp_path)
    yield proxied
    proxied.nginx.terminate()
    proxied.nginx.wait()


@pytest.fixture
def browser_context_args(browser_context_args):
    return browser_context_args | {"ignore_https_errors": True}


def guess(client, claimed):
    token = client.get("/sign-in/").cookies["evalsite_csrf"]
    form = {"email": "ada@example.com", "password": "wrong", "csrfmiddlewaretoken": token}
    return client.post("/sign-in/", data=form, headers={"Origin": str(client.base_url), "X-Forwarded-For": claimed})


@pytest.mark.slow
def test_the_whole_path_over_tls(proxied, page, mock):
    web, url = proxied.web, proxied.url
    api = proxied.client(path="/api/v1", headers={"Authorization": web.api("Team").headers["Authorization"]})
    fill(api, mock)
    rows = api.get("/datasets/qa/rows?limit=6")
    assert rows.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert rows.json()["next"].startswith(f"{url}/api/v1/")
    assert len(api.get(rows.json()["next"]).json()["results"]) == 4
    assert api.post("/datasets/qa/rows", json={"rows": [{"inputs": {"q": "x" * 2**21}}, 0]}).status_code == 400

    released = threading.Event()
    mock.answer = lambda request: add_up(request) if released.is_set() else failure(429, headers={"Retry-After": "1"})
    run = accepted(api.post("/experiments", json={"dataset": "qa", "columns": [STRONG], "scorers": [NUMBER]}))
    link = web.command("sign-in-link").stdout.strip()
    assert link.startswith(f"{url}/")
    page.goto(link)
    with page.expect_websocket(lambda socket: socket.url.startswith("wss:")):
        page.goto(f"{url}/p/team/experiments/{run['id']}/")
    expect(page.locator(".cell")).to_have_count(0)
    page.evaluate("window.stayed = true")
    released.set()
    expect(page.locator(".cell")).to_have_count(10, timeout=60_000)
    expect(page.get_by_text("10 of 10 passed").first).to_be_visible(timeout=60_000)
    assert page.evaluate("window.stayed")
    page.locator(".cell a").first.press("Enter")
    page.get_by_label("Comment", exact=True).fill("Not so")
    page.get_by_role("button", name="Overrule: fail").click()  # a POST, which needs the CSRF check to pass
    expect(page.get_by_role("button", name="Revision 2 of 2")).to_be_visible()
    secure = {cookie["name"] for cookie in page.context.cookies() if cookie["secure"]}
    assert secure >= {"evalsite_session", "evalsite_csrf"}

    one, another = proxied.client("127.0.0.2"), proxied.client("127.0.0.3")
    assert ["Too many" in guess(one, f"192.0.2.{n}").text for n in range(6)] == [False] * 5 + [True]
    assert "do not match" in guess(another, "127.0.0.2").text
    assert another.post("/sign-in/", headers={"Origin": "https://example.com"}).status_code == 403

    assert web.get("/sign-in/?next=/").headers["Location"] == f"{url}/sign-in/?next=/"
    around = proxied.client("127.0.0.2").get(web.url, headers={"X-Forwarded-Proto": "https"})
    assert around.json() == {"detail": "The proxy at 127.0.0.2 is not in EVALSITE_PROXIES."}

    routes = {(entry.get("route"), entry.get("client")) for entry in entries(web)}
    assert ("/sign-in/", "127.0.0.3") in routes
    assert link.rstrip("/").rpartition("/")[2] not in web.log.read_text()
    check = web.command("check", "--deploy")
    assert (check.returncode, check.stdout) == (0, "System check identified no issues (2 silenced).\n")
    assert web.stop() == 0  # with a websocket open
