"""What `serve` prints once everything is ready."""

import time

import httpx
from django.conf import settings
from django.db import connection

from accounts.actions.people import ensure_owner
from accounts.links import sign_in_path
from evalsite.demo.project import run_sample
from evalsite.server.folders import ADDRESS

READY_SECONDS = 120


def greet(demo: bool) -> None:
    owner, address = ensure_owner(), (settings.DATA_DIR / ADDRESS).read_text()
    while not httpx.get(f"{address}/healthz", timeout=READY_SECONDS, trust_env=False).is_success:
        time.sleep(0.1)
    address = settings.PUBLIC_URL or address
    print(f"Evalsite is running at {address} (data in {settings.DATA_DIR})", flush=True)
    onward = ""
    if demo:
        verdict, page = run_sample()
        onward = f"?next={page}"
        print(verdict, flush=True)
    if demo or not owner.has_usable_password():
        print(f"Sign in with this one-time link: {address}{sign_in_path(owner)}{onward}", flush=True)
    connection.close()
