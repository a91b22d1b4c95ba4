import httpx
import psutil
import pytest

from tests.support.pumps import eventually


def test_health_needs_no_key(server):
    assert httpx.get(f"{server.url}/healthz", trust_env=False).json() == {"database": True, "worker": True}


def test_create_key_prints_the_key_and_nothing_else(server):
    result = server.command("create-key", "--project", "Keys", "--role", "viewer")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("es_")
    assert len(result.stdout.split()) == 1


def test_a_chunked_body_is_read_whole(server):
    text = "x" * 3_000_000
    pieces = [b'{"rows": [{"inputs": {"q": "', text.encode(), b'"}}]}']
    with server.api("Chunks") as api:
        api.post("/datasets", json={"name": "qa", "columns": ["q"]})
        reply = api.post("/datasets/qa/rows", content=iter(pieces), headers={"Content-Type": "application/json"})
        assert (reply.request.headers["Transfer-Encoding"], reply.status_code) == ("chunked", 201)
        assert api.get("/datasets/qa/export").json() == {"q": text}


def test_an_unknown_role_is_named(server):
    result = server.command("create-key", "--project", "Keys", "--role", "boss")
    assert result.returncode == 1
    assert "no role “boss”" in result.stderr


def test_a_taken_port_is_named(server):
    assert f"Cannot listen on 127.0.0.1:{server.port}" in server.command("serve", "--port", str(server.port)).stderr


def test_the_first_link_signs_in_once(own_server):
    link = own_server.start().printed(r"one-time link: (\S+)")
    assert "evalsite_session" in httpx.get(link, trust_env=False).cookies
    assert "evalsite_session" not in httpx.get(link, trust_env=False).cookies


def test_secrets_and_database_are_private(server):
    for path in (server.data, server.data / "secrets.env", server.data / "postgres"):
        assert path.stat().st_mode & 0o077 == 0
    postgres = next(child for child in psutil.Process(server.process.pid).children() if child.name() == "postgres")
    assert postgres.net_connections("inet") == []


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.slow
@pytest.mark.parametrize("end", ["terminate", "kill"])
def test_no_process_outlives_a_restart(own_server, end):
    own_server.start()
    processes = psutil.Process(own_server.process.pid).children(recursive=True)
    getattr(own_server.process, end)()
    assert own_server.process.wait(60) == {"terminate": 0, "kill": -9}[end]
    own_server.start()
    eventually(lambda: not any(map(alive, processes)), 10)
