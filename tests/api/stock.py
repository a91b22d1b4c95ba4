"""One of each kind of object on a real server, made through its API, so that generated requests have some to name."""

import time

from tests.evals.support import ending, step
from tests.media.samples import image
from tests.support.pumps import eventually
from tests.traces.sending import export, trace_id

MESSAGES = [{"role": "user", "content": "{{q}}"}]
CSV = b"q,topic,a\n1+1,small,2\n2+2,small,4\n30+3,large,34\n"
CHOICE = step("ask", "human", {"fine": "pass", "rude": "fail"}, choices=["fine", "rude"])
BY_HAND = {"steps": [CHOICE, ending("pass"), ending("fail")]}


class Stock:
    """`ids` are by the part of a path that comes before each. `fields` are sound values, by the name of the field."""

    def __init__(self, api, mock):
        self.api, self.mock, self.ids = api, mock, {}
        self.fields = {"model": "strong", "messages": MESSAGES, "version": 1, "before": 1, "after": 2, "old": 1}
        self._experiments()
        self._traffic()
        self._agents()
        self._team()

    def post(self, path, **body):
        return self.api.post(path, json=body).raise_for_status().json()

    def first(self, path):
        return eventually(lambda: self.api.get(path).raise_for_status().json()["results"])[0]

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
        experiment = post("experiments", **run)
        address = f"experiments/{experiment['id']}"
        eventually(lambda: self.api.get(address).json()["status"] == "completed")
        cell, (baseline, candidate) = self.first(f"{address}/cells"), (one["id"] for one in experiment["columns"])
        judging = post(f"compare/pairwise?baseline={baseline}&candidate={candidate}", provider=provider, model="strong")
        review = post("prompts/qa/promote", version=3, experiment=experiment["id"], ask_for_review=True)
        ids |= {"experiments": experiment["id"], "cells": cell["id"], "rows": cell["row"], "pairwise": judging["id"]}
        ids |= {"reviews": review["id"], "versions": 1, "columns": "topic", "labels": "staging"}
        self.fields |= run | {"provider": provider, "baseline": baseline, "candidate": candidate, "by": "column:topic"}
        self.fields |= {"like": experiment["id"], "experiment": experiment["id"], "column": candidate, "prompt": "qa"}
        self.fields |= {"outputs": [{"item_position": 0, "output": "2"}], "cells": [cell["id"]], "row": cell["row"]}

    def _traffic(self):
        ids, post = self.ids, self.post
        post("evals", name="by-hand", level="span", graph=BY_HAND)
        for check in ({"check": "json_valid"}, {"check": "contains", "value": "x"}):
            ids["evals"] = post("evals", name="tone", level="span", check=check)["id"]
        for name in ("by-hand", "tone"):
            post(f"evals/{name}/production", version=1)
        post("evals/by-hand/go-ahead", version=1, daily_cap=1)
        said = [(f"{side}.value", {"stringValue": "{}"}) for side in ("input", "output")]
        spans = export(*said, startTimeUnixNano=str(time.time_ns() - 10**9), endTimeUnixNano=str(time.time_ns()))
        self.api.post(self.api.base_url.join("/v1/traces"), json=spans).raise_for_status()
        ids |= {"traces": trace_id(1), "results": self.first("evals/tone/results")["id"]}
        ids["grading"] = self.first("grading")["id"]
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
