import re
import runpy
import socket

import pytest
from django.db import connection
from psycopg.conninfo import make_conninfo
from psycopg.pq import PGconn

from evalsite.server.database import notice_vanished_hosts
from evalsite.server.hosts import own_names
from evalsite.server.instance import require_sound_settings
from evalsite.server.postgres import StartError
from tests.support.examples import ROOT, Reader, examples
from tests.support.server import Server


def test_the_docs_list_each_setting_once():
    read = set(re.findall(r'"(EVALSITE_\w+|DATABASE_URL)"', (ROOT / "evalsite/settings.py").read_text()))
    table = (ROOT / "docs/deploying.md").read_text().partition("## Settings")[2]
    assert sorted(re.findall(r"`(EVALSITE_\w+|DATABASE_URL)`", table)) == sorted(read | {"EVALSITE_DATA_DIR"})


@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("PUBLIC_URL", "evals.example.com", "EVALSITE_URL"),
        ("PUBLIC_URL", "https://example.com/evals", "EVALSITE_URL"),
        ("ENCRYPTION_KEY", "short", "EVALSITE_ENCRYPTION_KEY"),
        ("PROXIES", ["nginx"], "EVALSITE_PROXIES"),
        ("LOG_FORMAT", "xml", "EVALSITE_LOG_FORMAT"),
    ],
)
def test_a_bad_setting_is_named(settings, setting, value, named):
    setattr(settings, setting, value)
    with pytest.raises(StartError, match=named):
        require_sound_settings()


def test_plain_http_is_not_fit_to_deploy(tmp_path):
    result = Server(tmp_path).command("check", "--deploy")
    assert (result.returncode, "SESSION_COOKIE_SECURE" in result.stderr) == (1, True)


@pytest.mark.slow
def test_the_docs_way_to_back_up_and_restore(server, tmp_path):
    Reader(tmp_path, EVALSITE_DATA_DIR=str(server.data)).follow(examples("docs/deploying.md"))
    assert (tmp_path / "restored/secrets.env").read_text() == (server.data / "secrets.env").read_text()


def test_with_no_public_address_only_the_machines_own_names_are_served(settings, client, db):
    settings.ALLOWED_HOSTS = own_names("0.0.0.0")
    for host in (socket.gethostname(), "127.0.0.1:8000"):
        assert client.get("/api/v1/datasets", headers={"Host": host}).status_code == 401
    refused = client.get("/", headers={"Host": "evals.example.com"})
    assert (refused.status_code, "EVALSITE_ALLOWED_HOSTS" in refused.text) == (400, True)


def test_an_ordinary_role_has_postgresql_notice_a_vanished_host(db):
    with connection.cursor() as cursor:
        cursor.execute("CREATE ROLE ordinary; SET LOCAL SESSION AUTHORIZATION ordinary")
        notice_vanished_hosts()
        cursor.execute("SELECT setconfig FROM pg_db_role_setting WHERE setrole = 'ordinary'::regrole")
        (stored,) = cursor.fetchone()
    assert stored == ["tcp_keepalives_idle=30", "tcp_keepalives_interval=10", "tcp_keepalives_count=3"]


def settings_under(monkeypatch, **environment):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    return runpy.run_path(ROOT / "evalsite/settings.py")


def test_variables_are_read_as_people_write_them(monkeypatch):
    read = settings_under(monkeypatch, EVALSITE_SECRET_KEY="$ecret", EVALSITE_ALLOWED_HOSTS="one.test, two.test")
    assert (read["SECRET_KEY"], read["ALLOWED_HOSTS"][-2:]) == ("$ecret", ["one.test", "two.test"])


def test_a_connection_gives_up_on_a_silent_host_and_keeps_its_pumps_name(monkeypatch):
    monkeypatch.setenv("PGAPPNAME", "evalsite pump")
    read = settings_under(monkeypatch, DATABASE_URL="postgres://127.0.0.1/db?application_name=theirs")
    with socket.create_server(("127.0.0.1", 0)) as host:
        options = read["DATABASES"]["default"]["OPTIONS"] | {"host": "127.0.0.1", "port": host.getsockname()[1]}
        link = PGconn.connect_start(make_conninfo(**options).encode())
        with socket.fromfd(link.socket, socket.AF_INET, socket.SOCK_STREAM) as ours:
            assert ours.getsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT) == 30_000
        assert {option.keyword: option.val for option in link.info}[b"application_name"] == b"evalsite pump"


def test_a_database_url_may_name_a_socket_as_libpq_does(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://evalsite@%2Fvar%2Frun%2Fpostgresql/evalsite")
    assert runpy.run_path(ROOT / "evalsite/settings.py")["DATABASES"]["default"]["HOST"] == "/var/run/postgresql"


def test_single_sign_on_without_its_client_says_what_is_missing(monkeypatch):
    monkeypatch.setenv("EVALSITE_OIDC_URL", "http://127.0.0.1")
    with pytest.raises(StartError, match="EVALSITE_OIDC_CLIENT_ID"):
        runpy.run_path(ROOT / "evalsite/settings.py")


def test_a_mistyped_mail_server_is_named(monkeypatch):
    with pytest.raises(StartError, match="EVALSITE_EMAIL_URL must start"):
        settings_under(monkeypatch, EVALSITE_URL="https://example.com", EVALSITE_EMAIL_URL="stmp://example.com")
