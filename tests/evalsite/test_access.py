"""Every route, as every kind of stranger and the roles on each side of its line, against tests/access/routes.txt."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.admin import site as admin_site
from django.db import connection
from django.urls import resolve

from accounts.actions.keys import create_key
from accounts.roles import APPLICATION, Role
from datasets.models import Row
from tests.access import table
from tests.access.bodies import BODIES
from tests.access.callers import Caller
from tests.access.samples import belongings, furnish

OURS = "zebra"
REFUSED = (401, 403, 404, 405)


@pytest.fixture
def samples(pump, mock, admin):
    return furnish(admin, mock, OURS) | belongings(admin, OURS)


@pytest.fixture
def callers(samples, viewer, grader, editor, approver, admin, outsider):
    """The outsider tries our addresses, and the neighbour tries our ids in their own project."""
    members = {one.actor.role.value: one for one in (viewer, grader, editor, approver, admin)}
    return [
        *(Caller(role, samples | belongings(one, OURS), one.client, one.key) for role, one in members.items()),
        Caller("outsider", samples, outsider.client),
        Caller("neighbour", samples | {"project": "elsewhere"}, outsider.client, outsider.key),
        Caller(APPLICATION, samples, key=create_key("app", APPLICATION, actor=admin.actor)),
        Caller("nobody", samples),
    ]


def may(caller, least, line):
    if least in ("anyone", "-", "owner"):
        return least == "anyone"
    if caller.name == APPLICATION:
        return least.endswith("+app")
    if caller.name in ("outsider", "neighbour"):  # each is the admin of another project
        at_home = line.is_admin or (caller.name == "neighbour" and not line.names_an_object)
        return least == "person" or at_home
    return caller.name != "nobody" and (
        least == "person" or Role(caller.name).includes(Role(least.removesuffix("+app")))
    )


def worth_trying(least, caller):
    """What nobody may do is tried by the weakest caller and the strongest. Of members, the two at the line try."""
    if least == "-":
        return caller.name in ("nobody", "admin")
    if caller.name not in Role.values:
        return True
    ladder = [*Role.values, "owner"]
    line = ladder.index(role) if (role := least.removesuffix("+app")) in ladder else 0
    return ladder.index(caller.name) in (line - 1, line)


def attempts(line, caller):
    """Each request to make: its method, who may make it, and its outcome."""
    url = line.url(caller.samples)
    if line.is_socket:
        yield "websocket", line.reader, caller.connect(url)
        if caller.name == "admin":
            yield "websocket from another site", "-", caller.connect(url, origin="http://other.example")
        return
    if worth_trying(line.reader, caller):
        yield "GET", line.reader, caller.ask("GET", url)
    if not worth_trying(line.writer, caller):
        return
    view = getattr(resolve(url.partition("?")[0]).func, "cls", None)
    for method in [name for name in ("post", "put", "patch", "delete") if hasattr(view, name)] if view else ["post"]:
        body = {} if line.is_api else line.form.format_map(caller.samples)
        yield method.upper(), line.writer, caller.ask(method.upper(), url, body)


def faults(line, caller):
    stranger = caller.name not in (*Role.values, APPLICATION)
    for method, least, outcome in attempts(line, caller):
        refused = outcome.status in REFUSED or outcome.turned_away
        allowed = may(caller, least, line)
        # Their empty body may be found wanting before our object is looked for, and a page may just show itself.
        harmless = method not in ("GET", "websocket") and (least == "-" or caller.name == "neighbour")
        if outcome.status >= 500:
            problem = "broke"
        elif outcome.wrote and not allowed:
            problem = "wrote"
        elif stranger and outcome.status < 400 and OURS in outcome.text:
            problem = "leaked"
        elif allowed and refused and not ("{unknown" in line.address and outcome.status == 404):
            problem = "was refused"
        elif not (allowed or refused or (harmless and outcome.status != 101)):
            problem = "was let in"
        else:
            continue
        yield f"{caller.name} {problem} ({outcome.status}): {method} {line.address} {line.form}"


def record_faults(model, line, caller):
    """The admin shows one of our records to the members who may see its list, and lets only its writers change it."""
    key = model._default_manager.order_by("pk").values_list("scenario" if model is Row else "pk", flat=True).first()
    if worth_trying(line.writer, caller) and not (caller.name in Role.values and may(caller, line.writer, line)):
        for page in ["add/", *([f"{key}/change/", f"{key}/delete/"] if key else [])]:
            if caller.ask("POST", line.address + page, "post=yes").wrote:
                yield f"{caller.name} wrote: POST {line.address}{page}"
    allowed = caller.name in Role.values and may(caller, line.reader, line)
    for page in ["change", *([] if allowed else ["history"])] if key and worth_trying(line.reader, caller) else []:
        status = caller.ask("GET", f"{line.address}{key}/{page}/").status
        if (status == 200) != allowed or status >= 500:
            yield f"{caller.name} got {status}: GET {line.address}{key}/{page}/"


def walk(callers):
    models = {f"/admin/{model._meta.app_label}/{model._meta.model_name}/": model for model in admin_site._registry}
    found = []
    for line in table.lines():
        for caller in callers:
            if line.is_admin and caller.name in ("outsider", APPLICATION):  # here they are the neighbour, and nobody
                continue
            found += faults(line, caller)
            if line.address in models:
                found += record_faults(models[line.address], line, caller)
    connection.close()
    return found


def test_every_route_has_a_line_and_keeps_to_it(samples, callers):
    missing = sorted(table.routes() - {line.route(samples) for line in table.lines()})
    with ThreadPoolExecutor(1) as thread:  # browser tests leave an event loop on the main one
        found = thread.submit(walk, callers).result()
    found += [f"routes.txt has no line for {route}" for route in missing]
    assert not found, "\n".join(found)


def test_another_projects_id_in_a_body_is_refused(samples, mock, outsider):
    """Each body is accepted as it stands, so it is the swapped id that is refused."""
    own = furnish(outsider, mock, "okapi")
    caller = Caller("neighbour", own, outsider.client, outsider.key)

    def send(method, address, body, ids):
        text = body if isinstance(body, str) else json.dumps(body)
        for name, value in ids.items():
            address, text = (part.replace(f"<{name}>", str(value)) for part in (address, text))
        return caller.ask(method, address.format_map(own), text if isinstance(body, str) else json.loads(text))

    def swap_all():
        found = []
        for method, address, body in BODIES:
            plain = send(method, address, body, own)
            assert plain.status < 400, (address, plain.text)
            assert plain.wrote or not isinstance(body, str), address
            for name in [name for name in own if f"<{name}>" in f"{address}{body}"]:
                outcome = send(method, address, body, own | {name: samples[name]})
                accepted = outcome.wrote if isinstance(body, str) else outcome.status < 400
                if accepted or outcome.status >= 500 or OURS in outcome.text:
                    found.append(f"{name} in {method} {address}: {outcome.status}")
        connection.close()
        return found

    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(swap_all).result() == []
