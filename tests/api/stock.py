"""One of each kind of object, made through the API, and for each operation a request that it accepts."""

import json
import re
import time
from uuid import uuid4

from analysis.agreement import LEAST_GRADED
from tests.evals.support import ending, step
from tests.media.samples import image
from tests.support.pumps import eventually
from tests.traces.sending import export, trace_id

MESSAGES = [{"role": "user", "content": "{{q}}"}]
CSV = b"q,topic,a\n1+1,small,2\n2+2,small,4\n30+3,large,34\n"
CHOICE = step("ask", "human", {"fine": "pass", "rude": "fail"}, choices=["fine", "rude"])
BY_HAND = {"steps": [CHOICE, ending("pass"), ending("fail")]}


def fields_of(operation, place):
    """Whether each is required, by name."""
    if place != "body":
        return {one.name: one.is_required for one in getattr(operation, place)}
    whole = operation.schema.raw_schema

    def within(schema):
        if "$ref" in schema:
            return within(whole["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
        own = {name: name in schema.get("required", ()) for name in schema.get("properties", ())}
        return own | {name: needed for part in schema.get("allOf", ()) for name, needed in within(part).items()}

    content = whole["paths"][operation.path][operation.method]["requestBody"]["content"]
    return within(next(iter(content.values())).get("schema", {}))


class Stock:
    """`ids` are by the part of a path that comes before each. `fields` are sound values, by the name of the field."""

    def __init__(self, api, mock):
        self.api, self.mock, self.ids = api, mock, {}
        self.fields = {"model": "strong", "messages": MESSAGES, "version": 1, "before": 1, "after": 2}
        self.fields |= {"name": "new", "text": "Well put", "file": CSV, "url": mock.url, "base_url": mock.url}
        self.fields |= {"rows": [{"inputs": {"q": "3+4"}}], "confirm": True, "archived": True}
        self.fields |= {"metric": "pass_rate", "threshold": 0.5}
        self._experiments()
        self._traffic()
        self._agents()
        self._team()
        self.particular = self._particular()

    def request(self, operation):
        """Its required fields, and whatever else this one operation needs."""
        own = dict(self.particular.get(operation.label.replace("/api/v1/", ""), {}))
        path = {
            name: own.pop(f"{{{name}}}") if f"{{{name}}}" in own else self.ids[before]
            for before, name in re.findall(r"([\w-]+)}?/(?=\{(\w+)\})", operation.path)
        }
        request = {"path_parameters": path, "query": self._filled(operation, "query", own)}
        if operation.body:
            media = min(one.media_type for one in operation.body)  # JSON before protobuf
            request |= {"body": self._filled(operation, "body", own), "media_type": media}
        return request

    def _filled(self, operation, place, own):
        known = self.fields | own
        wanted = [name for name, needed in fields_of(operation, place).items() if needed or name in own]
        return {name: known[name] for name in wanted if name in known}

    def post(self, path, **body):
        return self.api.post(path, json=body).raise_for_status().json()

    def first(self, path):
        return eventually(lambda: self.api.get(path).raise_for_status().json()["results"])[0]

    def finished(self, **run):
        experiment = self.post("experiments", **run)
        eventually(lambda: self.api.get(f"experiments/{experiment['id']}").json()["status"] == "completed")
        return experiment

    def _experiments(self):
        ids, post = self.ids, self.post
        provider = ids["providers"] = post("providers", name="local", base_url=self.mock.url)["id"]
        post("providers/local/prices", model="strong", input=1, output=2)
        sheet = {"files": {"file": ("sums.csv", CSV)}, "data": {"name": "sums", "expected": "a", "metadata": "topic"}}
        dataset = ids["datasets"] = self.api.post("datasets/import", **sheet).json()["id"]
        ids["uploads"] = self.api.post("datasets/uploads", **sheet).json()["id"]
        ids["media"] = self.api.post("media", files={"file": ("dot.png", image())}).json()["digest"]
        for seed in range(3):
            ids["prompts"] = post("prompts", name="qa", messages=MESSAGES, params={"seed": seed})["id"]
        ids["drafts"] = post("prompt-drafts", name="qa", messages=MESSAGES, note="Soon")["id"]
        columns = [{"provider": provider, "model": "strong", "prompt": "qa", "version": one} for one in (1, 3)]
        run = {"dataset": dataset, "columns": columns, "scorers": [{"check": "number"}]}
        experiment = self.finished(**run)
        address = f"experiments/{experiment['id']}"
        cell, (baseline, candidate) = self.first(f"{address}/cells"), (one["id"] for one in experiment["columns"])
        judging = post(f"compare/pairwise?baseline={baseline}&candidate={candidate}", provider=provider, model="strong")
        review = post("prompts/qa/promote", version=3, experiment=experiment["id"], ask_for_review=True)
        ids |= {"experiments": experiment["id"], "cells": cell["id"], "rows": cell["row"], "pairwise": judging["id"]}
        ids |= {"reviews": review["id"], "versions": 1, "columns": "topic", "labels": "staging"}
        self.fields |= run | {"provider": provider, "baseline": baseline, "candidate": candidate, "by": "column:topic"}
        self.fields |= {"like": experiment["id"], "experiment": experiment["id"], "column": candidate, "prompt": "qa"}
        self.fields |= {"revision": self.first("datasets/sums/rows")["revision"]}
        self.fields |= {"outputs": [{"item_position": 0, "output": "2"}], "cells": [cell["id"]], "row": cell["row"]}

    def _traffic(self):
        ids, post = self.ids, self.post
        post("evals", name="by-hand", level="span", graph=BY_HAND)
        for check in ({"check": "json_valid"}, {"check": "contains", "value": "x"}):
            ids["evals"] = post("evals", name="tone", level="span", check=check)["id"]
        for name in ("by-hand", "tone"):
            post(f"evals/{name}/production", version=1)
        post("evals/by-hand/go-ahead", version=1, daily_cap=1)
        said = [("input.value", {"stringValue": "1+1"}), ("output.value", {"stringValue": "2"})]
        times = {"startTimeUnixNano": str(time.time_ns() - 10**9), "endTimeUnixNano": str(time.time_ns())}
        sent = [export(*said, traceId=trace_id(1 + one), **times)["resourceSpans"][0] for one in range(LEAST_GRADED)]
        self.api.post(self.api.base_url.join("/v1/traces"), json={"resourceSpans": sent}).raise_for_status()
        eventually(lambda: len(self.api.get("evals/tone/results").json()["results"]) == LEAST_GRADED)
        ids |= {"traces": trace_id(1), "results": self.first("evals/tone/results")["id"]}
        ids["grading"] = self.first("grading")["id"]
        self.run = self.first("traces?level=run")["id"]
        ids["exams"] = post("evals/tone/exams", dataset="sums", output="q", passing="2")["id"]
        ids["channels"] = post("alerts/channels", name="hook", kind="webhook", url=self.mock.url)["id"]
        ids["rules"] = post("alerts/rules", name="Drop", eval="tone", metric="pass_rate", threshold=0.8)["id"]
        self.fields |= {"eval": ids["evals"], "graph": BY_HAND, "trace": trace_id(1), "channels": [ids["channels"]]}
        self.fields |= {"source": f"dataset-{ids['exams']}", "answer": "fine", "verdict": "passed", "passing": "2"}

    def _agents(self):
        steps = [{"name": "say", "messages": MESSAGES, "provider": "local", "model": "strong"}]
        self.ids["agents"] = self.post("agents", name="helper", steps=steps)["id"]
        self.post("agents/helper/versions", steps=[steps[0] | {"name": "answer"}])
        self.api.put("agents/helper/draft", json={"steps": steps}).raise_for_status()
        self.ids["services"] = self.post("services", name="ours", url=self.mock.url)["id"]
        self.fields |= {"steps": steps, "inputs": {"q": "1+1"}}

    def _team(self):
        self.ids["invitations"] = self.post("invitations", email="new@example.com", role="viewer")["id"]
        self.ids["keys"] = self.post("keys", name="spare", role="viewer")["id"]
        members = self.api.get("members").json()["results"]
        self.ids["members"] = next(one["id"] for one in members if one["role"] == "editor")
        self.fields |= {"role": "viewer", "email": "next@example.com"}

    def _particular(self):
        """By operation: fields, and `{placeholders}` of its path."""
        fields = self.fields
        part = {"{upload}": str(uuid4()), "{start}": 0}
        self.post("providers", name="spare", base_url=self.mock.url)
        spare = self.finished(dataset="sums", columns=fields["columns"][:1])["id"]
        self.post("datasets/sums/rows", rows=fields["rows"])  # a change that no version has yet
        self.api.put("prompts/qa/labels/staging", json={"version": 1}).raise_for_status()
        for seed in (1, 2):
            self.post("prompts", name="live", messages=MESSAGES, params={"seed": seed})
            standing = self.post("prompts/live/promote", version=seed, override_reason="Urgent")
        failed = self.first("evals/tone/results")["verdict"] == "failed"
        self.api.post("datasets/import", data={"name": "open"}, files={"file": ("open.csv", "q\n5 + 1")})
        unscored = self.finished(dataset="open", columns=[{"provider": "local", "model": "strong"}])
        self.post(f"experiments/{unscored['id']}/save-outputs")  # which are only proposed
        proposed = self.first("datasets/open/rows")
        self.mock.answer = lambda request: json.dumps(BY_HAND)  # as a model that writes an eval would
        return {
            "POST datasets/{name}/rows/{row}/review": {
                "{name}": "open",
                "{row}": proposed["id"],
                "revision": proposed["revision"],
            },
            "POST agents": {"steps": fields["steps"]},
            "POST agents/{name}/try": {"inputs": fields["inputs"]},
            "POST alerts/channels": {"kind": "webhook", "url": self.mock.url},
            "GET compare/slices": {"by": "column:topic"},
            "POST datasets": {"columns": ["q"]},
            "POST datasets/{name}/rows/delete": {"where": {}},
            "POST datasets/{name}/rows/edit": {"where": {}, "add_tags": ["seen"]},
            "POST datasets/{name}/sources": {"runs": [self.run]},
            "POST evals": {"graph": BY_HAND, "level": "span"},
            "POST evals/{name}/author": {"description": "Is it kind?"},
            "POST evals/{name}/exams": {"output": "q", "passing": "2"},
            "POST evals/{name}/mend": {"description": "Is it kind?"},
            "POST evals/{name}/rescore": {"last_runs": 5},
            "POST experiments/ingest": {"outputs": fields["outputs"]},
            "PUT experiments/uploads/{upload}/{start}": part | {"outputs": fields["outputs"]},
            "DELETE experiments/{id}": {"{id}": spare},
            "GET experiments/{id}/verdicts": {"baseline": spare},
            "POST media": {"file": image()},
            "POST playground/answer": {"variables": fields["inputs"]},
            "POST prompts/{name}/promote": {"override_reason": "Urgent"},
            "DELETE providers/{name}": {"{name}": "spare"},
            "DELETE providers/{name}/prices": {"model": "strong"},
            "PUT results/{id}/correction": {"verdict": "passed" if failed else "failed"},
            "POST reviews/{id}/reject": {"reason": "Not yet"},
            "POST reviews/{id}/roll-back": {"{id}": standing["id"]},
            "POST scorers/try": {"scorer": {"check": "json_valid"}, "output": "2"},
        }
