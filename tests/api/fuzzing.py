"""Requests that schemathesis makes from the schema, pointed at real objects and kept from naming any other host."""

import re
from collections import Counter, defaultdict
from functools import cache
from io import BytesIO
from random import Random

import schemathesis
from django.db import connection, transaction
from django.test.client import ClientHandler
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks
from schemathesis.transport.wsgi import WSGI_TRANSPORT

from tests.api.stock import fields_of

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
ADDRESS = re.compile(r"url|host|endpoint|proxy", re.IGNORECASE)
FIELDS_A_CASE = 4
handler = cache(ClientHandler)


def application(environ, start_response):
    response = handler()(environ)
    start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
    return [b"".join(response)]


@transaction.atomic
def forgetful_application(environ, start_response):
    """Every request finds the objects as they first were, whatever earlier ones changed or deleted."""
    body = application(environ, start_response)
    if not transaction.get_rollback():
        connection.check_constraints()  # as a commit would
    transaction.set_rollback(True)
    return body


schemathesis.serializer.alias("application/x-protobuf", "application/octet-stream")


@WSGI_TRANSPORT.serializer("multipart/form-data")
def with_files(context, fields):
    """schemathesis's own would send a file as a plain field."""

    def part(value):
        content = getattr(value, "data", value)
        return (BytesIO(content), "sent.csv") if isinstance(content, bytes) else str(value)

    named = fields.items() if isinstance(fields, dict) else ()
    return {"data": {name: list(map(part, one if isinstance(one, list) else [one])) for name, one in named}}


def confined(value, url):
    """With `url` in place of every address, and of whatever a field for an address holds."""
    if isinstance(value, dict):
        return {key: url if ADDRESS.search(str(key)) else confined(item, url) for key, item in value.items()}
    if isinstance(value, list):
        return [confined(item, url) for item in value]
    return url if isinstance(value, str) and "://" in value else value


class Fuzzer:
    def __init__(self, stock, number, document):
        self.stock, self.number, self.random = stock, number, Random(number)
        self.statuses, self.faults, self.refused = defaultdict(Counter), {}, {}
        self.schema = schemathesis.openapi.from_dict(document)
        self.schema.app = forgetful_application

    def run(self, examples):
        for result in self.schema.get_all_operations():
            operation = result.ok()
            sound = self.stock.request(operation)
            if (reply := self._send(operation, sound)).status_code >= 300:
                self.refused[operation.label] = f"{reply.status_code} {reply.text[:200]}"
            for case in self._cases(operation, sound, examples):
                for request in self._variants(sound, case):
                    self._send(operation, request)

    def _cases(self, operation, sound, count):
        """Ones that keep to the schema and, where more than the path is sent, ones that break it."""
        cases, strategies = [], [operation.as_strategy()]
        if operation.query or operation.body:
            strategies += [operation.as_strategy(GenerationMode.NEGATIVE, path_parameters=sound["path_parameters"])]
        for strategy in strategies:

            @seed(self.number)
            @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
            @given(strategy)
            def collect(case):
                cases.append(case)

            try:
                collect()
            except (Unsatisfiable, SkipTest):
                assert strategy is not strategies[0]  # it takes any text, so nothing can be wrong
        return cases

    def _variants(self, sound, case):
        """Left to chance, nearly every request would be refused at its first field, and go no deeper.

        So each generated part is sent with the rest sound, and then some of its fields, one at a time."""
        for place, usual in sound.items():
            part = getattr(case, place)
            if place == "media_type" or part is None or part == usual:
                continue
            yield sound | {place: part} | ({"media_type": case.media_type} if place == "body" else {})
            if isinstance(part, dict) and isinstance(usual, dict):
                known = [name for name in part if name in fields_of(case.operation, place)]
                for name in self.random.sample(known, min(len(known), FIELDS_A_CASE)):
                    yield sound | {place: usual | {name: part[name]}}

    def _send(self, operation, request):
        case = operation.Case(**confined(request, self.stock.mock.url))
        response = case.call(headers={"Authorization": self.stock.api.headers["Authorization"]})
        self.statuses[operation.label][response.status_code] += 1
        try:
            case.validate_response(response, CHECKS)
        except FailureGroup as failures:
            self.faults.setdefault((operation.label, response.status_code), str(failures))
        return response
