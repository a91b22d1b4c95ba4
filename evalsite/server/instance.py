"""Whether this process may start: sound settings, and the version and the secrets of its database."""

import os
from functools import cache
from ipaddress import ip_network
from urllib.parse import urlsplit

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils.crypto import salted_hmac

from evalsite.server.folders import SECRETS
from evalsite.server.postgres import StartError

SINGLE_SIGN_ON_APPS = {"account", "socialaccount"}  # installed only while it is switched on

Migration = tuple[str, str]


def secrets() -> dict[str, str]:
    return {"EVALSITE_SECRET_KEY": settings.SECRET_KEY, "EVALSITE_ENCRYPTION_KEY": settings.ENCRYPTION_KEY}


def require_sound_settings() -> None:
    address = urlsplit(settings.PUBLIC_URL)
    if settings.PUBLIC_URL and (address.scheme not in ("http", "https") or not address.hostname or address.path):
        raise StartError("EVALSITE_URL must be like https://evals.example.com, with no path.")
    if not os.environ.get("EVALSITE_SECRET_KEY"):  # Django raises on the mere reading of an empty one
        raise StartError("EVALSITE_SECRET_KEY is empty. `evalsite new-secrets` prints one.")
    try:
        Fernet(settings.ENCRYPTION_KEY)
    except ValueError:
        raise StartError("EVALSITE_ENCRYPTION_KEY is no key. `evalsite new-secrets` prints one.") from None
    try:
        list(map(ip_network, settings.PROXIES))
    except ValueError as error:
        raise StartError(f"EVALSITE_PROXIES takes addresses and networks: {error}.") from None
    if settings.LOG_FORMAT not in ("json", "text"):
        raise StartError("EVALSITE_LOG_FORMAT must be json or text.")
    if settings.LOG_LEVEL not in ("info", "warning"):
        raise StartError("EVALSITE_LOG_LEVEL must be info or warning.")


@cache
def known_migrations() -> set[Migration]:
    return set(MigrationLoader(None).disk_migrations)


def applied_migrations() -> set[Migration]:
    return set(MigrationRecorder(connection).applied_migrations())


def from_the_future(migrations: set[Migration]) -> list[str]:
    return sorted(f"{app}.{name}" for app, name in migrations - known_migrations() if app not in SINGLE_SIGN_ON_APPS)


def require_same_version() -> None:
    if newer := from_the_future(applied_migrations()):
        raise StartError(
            f"This Evalsite is older than its database, which has the migration {newer[0]}. Upgrade it on this host."
        )


def require_same_secrets() -> None:
    """The first process leaves its secrets' fingerprints in the database, and every later one compares its own."""
    ours = _fingerprints()
    with connection.cursor() as cursor:
        # Not a model, as it is read before any migration may run.
        cursor.execute("CREATE TABLE IF NOT EXISTS evalsite_secret (name text PRIMARY KEY, fingerprint text NOT NULL)")
        cursor.executemany("INSERT INTO evalsite_secret VALUES (%s, %s) ON CONFLICT DO NOTHING", list(ours.items()))
        cursor.execute("SELECT name, fingerprint FROM evalsite_secret ORDER BY name")
        different = [name for name, fingerprint in cursor.fetchall() if fingerprint != ours[name]]
    if different:
        raise StartError(
            f"This process does not have the {' and '.join(different)} that its database was set up with. Give every "
            f"host the same, in the environment or in the data folder's {SECRETS}. If the old one is lost or is to be "
            "replaced, run `evalsite accept-secrets`."
        )


def forget_secrets() -> None:
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE IF EXISTS evalsite_secret")


def _fingerprints() -> dict[str, str]:
    return {name: salted_hmac(name, "", secret, algorithm="sha256").hexdigest() for name, secret in secrets().items()}
