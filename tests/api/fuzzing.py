"""Requests that schemathesis makes from the schema, pointed at real objects and kept from naming any other host."""

import re
from collections import Counter, defaultdict
from random import Random

import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from tests.api.stock import CSV

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
ADDRESS = re.compile(r"url|host|endpoint|proxy", re.IGNORECASE)
ORDER = ["get", "post", "put", "patch", "delete"]  # so that objects last as long as they can


def confined(value, url):
    """With `url` in place of every address, and of whatever a field for an address holds."""
    if isinstance(value, dict):
        return {key: url if ADDRESS.search(str(key)) else confined(item, url) for key, item in value.items()}
    if isinstance(value, list):
        return [confined(item, url) for item in value]
    return url if isinstance(value, str) and "://" in value else value


class Fuzzer:
    def __init__(self, stock, number, document=None):
        self.stock, self.number, self.random = stock, number, Random(number)
        self.statuses, self.faults = defaultdict(Counter), {}
        self.session = requests.Session()
        self.session.trust_env = False
        self.headers = {"Authorization": stock.api.headers["Authorization"]}
        self.schema = schemathesis.openapi.from_dict(document or stock.api.get("openapi.json").json())

    def run(self, examples):
        """Sends each operation up to `examples[mode]` requests: sound ones, and ones that break the schema."""
        operations = [result.ok() for result in self.schema.get_all_operations()]
        for operation in sorted(operations, key=lambda one: (ORDER.index(one.method), -len(one.path))):
            for mode, count in examples.items():
                for case in self._cases(operation, GenerationMode(mode), count):
                    self._send(self._aimed(case))

    def _cases(self, operation, mode, count):
        cases = []

        @seed(self.number)
        @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
        @given(operation.as_strategy(mode))
        def collect(case):
            cases.append(case)

        try:
            collect()
        except (Unsatisfiable, SkipTest):
            assert mode == GenerationMode.NEGATIVE  # it takes nothing, so nothing can be wrong
        return cases

    def _aimed(self, case):
        first = not self.statuses[case.operation.label]
        for before, name in re.findall(r"([\w-]+)/\{(\w+)\}", case.path):
            # A generated id may be that of the very key in use.
            if before in self.stock.ids and (first or before == "keys" or self.random.random() < 0.9):
                case.path_parameters[name] = self.stock.ids[before]
        case.query, case.body = (
            confined(self._grounded(part, first), self.stock.mock.url) for part in (case.query, case.body)
        )
        if case.media_type == "multipart/form-data" and isinstance(case.body, dict) and self.random.random() < 0.6:
            case.body["file"] = CSV
        return case

    def _grounded(self, part, first):
        """Left to chance, nearly every request would be refused at its first field, and go no deeper."""
        if not isinstance(part, dict):
            return part
        sound = self.stock.fields
        return {
            name: sound[name] if name in sound and (first or self.random.random() < 0.8) else value
            for name, value in part.items()
            if name in sound or len(part) < 4 or self.random.random() < 0.7
        }

    def _send(self, case):
        response = case.call(str(self.stock.api.base_url.join("/")), self.session, self.headers)
        self.statuses[case.operation.label][response.status_code] += 1
        try:
            case.validate_response(response, CHECKS)
        except FailureGroup as failures:
            self.faults.setdefault((case.operation.label, response.status_code), str(failures))
