"""The `evalsite` command. Each subcommand imports what it needs late, once Django is set up."""

import argparse
import gc
import logging
import os
import signal
import sys
import threading
from pathlib import Path
from uuid import UUID, uuid4

import django

from evalsite.server import folders, logs
from evalsite.server.children import die_with_supervisor
from evalsite.server.hosts import LOOPBACK, own_names
from evalsite.server.postgres import StartError


def main() -> None:
    options = _parser().parse_args()
    if getattr(options, "supervised", False):
        die_with_supervisor()
    if getattr(options, "host", "localhost") not in LOOPBACK and "EVALSITE_URL" not in os.environ:
        os.environ.setdefault("EVALSITE_ALLOWED_HOSTS", ",".join(own_names(options.host)))
    separate = options.run in (_web, _worker)
    if not separate:  # so that a draft is cleared away, and a private database stopped
        signal.signal(signal.SIGTERM, lambda *_: sys.exit("Stopped."))
    if separate and not options.supervised:
        os.environ.setdefault("EVALSITE_LOG_LEVEL", "info")
    if options.run is _new_secrets:  # needs no data folder, and must not make one
        _new_secrets()
        return
    try:
        configure()
        if options.run is not _serve:
            gc.disable()  # importing makes little garbage, and much to look through
            django.setup()
            gc.enable()
        if separate:
            logs.log_crashes()
        from evalsite.server.instance import require_sound_settings

        require_sound_settings()
        options.run(options)
    except StartError as error:
        if not separate:
            sys.exit(str(error))
        logging.getLogger(__name__).error("%s", str(error))
        sys.exit(1)


def configure() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "evalsite.settings"
    try:
        folders.prepare(folders.data_folder())
    except OSError as error:
        raise StartError(f"The data folder cannot be used: {error}. Name another in EVALSITE_DATA_DIR.") from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="evalsite", description="Find out whether a change really helped.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser("serve", help="run everything: database, web server and workers")
    serve.add_argument("--demo", action="store_true", help="load a sample project and run it")
    serve.set_defaults(run=_serve)

    web = commands.add_parser("web", help="run the web server alone")
    web.add_argument("--fd", type=int, help=argparse.SUPPRESS)
    web.add_argument("--greet", help=argparse.SUPPRESS)
    web.set_defaults(run=_web)

    worker = commands.add_parser("worker", help="run the workers alone")
    worker.add_argument("--health-port", type=int, metavar="PORT", help="answer health checks on this port")
    worker.add_argument("--health-host", default="127.0.0.1", metavar="HOST", help="(default: %(default)s)")
    worker.add_argument("--cluster", type=UUID, default=uuid4(), help=argparse.SUPPRESS)
    worker.set_defaults(run=_worker)

    migrate = commands.add_parser("migrate", help="bring the database up to date, as every start does")
    migrate.set_defaults(run=_migrate)

    for command in (serve, web):
        command.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
        command.add_argument("--port", type=int, default=8000, help="port to listen on (default: %(default)s)")
    for command in (web, worker, migrate):
        command.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)

    key = commands.add_parser("create-key", help="print a new API key")
    key.add_argument("--project", required=True, help="the project's name; it is made if missing")
    key.add_argument("--role", required=True, help="viewer, grader, editor, approver or admin")
    key.add_argument("--name", default="Terminal", help="shown as the author of what the key does")
    key.set_defaults(run=_create_key)

    link = commands.add_parser("sign-in-link", help="print a one-time sign-in link")
    link.add_argument("email", nargs="?", help="whose (default: the owner's)")
    link.set_defaults(run=_sign_in_link)

    check = commands.add_parser("check", help="check the settings")
    check.add_argument("--deploy", action="store_true", help="also what a shared instance needs")
    check.set_defaults(run=_check)

    backup = commands.add_parser("backup", help="write the database, media and secrets to one file")
    backup.set_defaults(run=_backup)
    restore = commands.add_parser("restore", help="load a backup into an empty instance")
    restore.set_defaults(run=_restore)
    for command in (backup, restore):
        command.add_argument("file", type=Path)

    commands.add_parser("new-secrets", help="print secrets for all hosts to share").set_defaults(run=_new_secrets)
    accept = commands.add_parser("accept-secrets", help="go on with new secrets, when the old are lost or replaced")
    accept.set_defaults(run=_accept_secrets)
    return parser


def _serve(options: argparse.Namespace) -> None:
    from evalsite.server.serve import serve

    serve(options.host, options.port, demo=options.demo)


def _web(options: argparse.Namespace) -> None:
    from evalsite.server.greeting import greet
    from evalsite.server.web import run_supervised, run_web

    if options.greet:
        threading.Thread(target=greet, args=[options.greet == "demo"], daemon=True).start()
    if options.supervised:
        run_supervised(options.fd)
    else:
        run_web(options.host, options.port)


def _worker(options: argparse.Namespace) -> None:
    from evalsite.server.web import listen
    from evalsite.server.worker import Worker
    from jobs.cluster import run_cluster

    if options.supervised:
        run_cluster(options.cluster)
    else:
        Worker().run(None if options.health_port is None else listen(options.health_host, options.health_port))


def _migrate(options: argparse.Namespace) -> None:
    from evalsite.server.database import database

    with database(share=True):
        pass


def _check(options: argparse.Namespace) -> None:
    from django.core.management import CommandError, call_command

    try:
        call_command("check", deploy=options.deploy, fail_level="WARNING")
    except CommandError as error:
        sys.exit(f"{error}\nAn https address in EVALSITE_URL turns on HSTS, secure cookies and the redirect.")


def _backup(options: argparse.Namespace) -> None:
    from evalsite.server.backups.writing import back_up

    print(back_up(options.file))


def _restore(options: argparse.Namespace) -> None:
    from evalsite.server.backups.restoring import restore

    print(restore(options.file))


def _new_secrets() -> None:
    print(folders.format_secrets(folders.new_secrets()), end="")


def _accept_secrets(options: argparse.Namespace) -> None:
    from evalsite.server import instance
    from evalsite.server.database import connected, prepare

    with connected(share=True):
        instance.forget_secrets()
        prepare()
    print("The database now goes with this host's secrets. Restart every web and worker process with the same.")


def _create_key(options: argparse.Namespace) -> None:
    from django.core.exceptions import ValidationError

    from accounts.actions.keys import create_key_from_terminal
    from evalsite.server.database import database

    with database(share=True):
        try:
            print(create_key_from_terminal(options.project, options.role, options.name))
        except ValidationError as error:
            sys.exit(" ".join(error.messages))


def _sign_in_link(options: argparse.Namespace) -> None:
    from django.conf import settings

    from accounts.actions.people import ensure_owner
    from accounts.links import sign_in_path
    from accounts.models import User
    from evalsite.server.database import database

    with database(share=True):
        user = User.objects.filter(email=options.email.lower()).first() if options.email else ensure_owner()
        if user is None:
            sys.exit(f"Nobody has the email address {options.email}.")
        noted = settings.DATA_DIR / folders.ADDRESS
        address = settings.PUBLIC_URL or (noted.read_text() if noted.exists() else "http://127.0.0.1:8000")
        print(f"{address}{sign_in_path(user)}")
