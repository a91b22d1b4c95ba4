"""The `evalsite` command. Each subcommand imports what it needs late, once Django is set up."""

import argparse
import os
import sys

import django

from evalsite.server import folders
from evalsite.server.children import die_with_supervisor
from evalsite.server.postgres import StartError

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def main() -> None:
    options = _parser().parse_args()
    if getattr(options, "supervised", False):
        die_with_supervisor()
    if getattr(options, "host", "localhost") not in LOOPBACK and "EVALSITE_URL" not in os.environ:
        os.environ.setdefault("EVALSITE_ALLOWED_HOSTS", "*")  # colleagues may know this machine by any name
    try:
        configure()
        django.setup()
        options.run(options)
    except StartError as error:
        sys.exit(str(error))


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
    web.set_defaults(run=_web)

    worker = commands.add_parser("worker", help="run the workers alone")
    worker.set_defaults(run=_worker)

    for command in (serve, web):
        command.add_argument("--host", default="127.0.0.1", help="address to listen on (default: %(default)s)")
        command.add_argument("--port", type=int, default=8000, help="port to listen on (default: %(default)s)")
    for command in (web, worker):
        command.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)

    key = commands.add_parser("create-key", help="print a new API key")
    key.add_argument("--project", required=True, help="the project's name; it is made if missing")
    key.add_argument("--role", required=True, help="viewer, grader, editor, approver or admin")
    key.set_defaults(run=_create_key)

    link = commands.add_parser("sign-in-link", help="print a one-time sign-in link")
    link.add_argument("email", nargs="?", help="whose (default: the owner's)")
    link.set_defaults(run=_sign_in_link)

    accept = commands.add_parser("accept-secrets", help="go on with new secrets, when the old are lost or replaced")
    accept.set_defaults(run=_accept_secrets)
    return parser


def _serve(options: argparse.Namespace) -> None:
    from evalsite.server.serve import serve

    serve(options.host, options.port, demo=options.demo)


def _web(options: argparse.Namespace) -> None:
    from evalsite.server.web import run_supervised, run_web

    if options.supervised:
        run_supervised(options.fd)
    else:
        run_web(options.host, options.port)


def _worker(options: argparse.Namespace) -> None:
    from evalsite.server.worker import run_worker
    from jobs.cluster import run_cluster

    if options.supervised:
        run_cluster()
    else:
        run_worker()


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
            print(create_key_from_terminal(options.project, options.role))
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
