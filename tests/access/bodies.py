"""Requests whose bodies name objects. <name> is a sample's id. A text is a page's form, and must write something."""

from tests.access.samples import MESSAGES

COLUMN = {"provider": "<provider>", "model": "strong", "prompt": "<prompt>"}
JUDGE = {"provider": "<provider>", "model": "strong"}
SERIES = {"dataset": "<dataset>", "baseline": "<experiment>"}
OUTPUTS = {"outputs": [{"scenario_id": "<row>", "output": "2"}], "prompt": "<prompt>", "version": 1}
STEP = JUDGE | {"name": "answer", "messages": MESSAGES, "tools": ["ask"]}
TOOL = {"name": "ask", "kind": "service", "service": "<service>"}
PANEL = "columns=columns1&columns1-provider=<provider>&columns1-model=strong"

BODIES = [
    ("POST", "/api/v1/experiments", SERIES | {"columns": [COLUMN], "scorers": [{"eval": "<eval>"}]}),
    ("POST", "/api/v1/experiments/preview", {"dataset": "<dataset>", "columns": [COLUMN]}),
    ("POST", "/api/v1/experiments", {"dataset": "okapi", "columns": [COLUMN | {"provider": "okapi"}], "judge": JUDGE}),
    ("POST", "/api/v1/experiments/ingest", SERIES | OUTPUTS | {"evaluator_ids": ["<eval>"], "judge": JUDGE}),
    ("POST", "/api/v1/experiments/{experiment}/edit", {"columns": [COLUMN], "scorers": [{"eval": "<eval>"}]}),
    ("POST", "/api/v1/experiments/{experiment}/rerun", {"column": "<candidate>"}),
    ("POST", "/api/v1/experiments/{experiment}/rescore-like", {"like": "<experiment>"}),
    ("POST", "/api/v1/compare/pairwise?baseline=<baseline>&candidate=<candidate>", JUDGE),
    ("POST", "/api/v1/datasets/{dataset}/sources", {"spans": ["<span>"], "runs": ["<run>"], "cells": ["<cell>"]}),
    ("POST", "/api/v1/evals", {"name": "new", "level": "span", "check": {"check": "judge", **JUDGE}}),
    ("POST", "/api/v1/agents", {"name": "new", "steps": [STEP], "tools": [TOOL]}),
    ("POST", "/api/v1/agents/{agent}/versions", {"steps": [STEP], "tools": [TOOL]}),
    ("PUT", "/api/v1/agents/{agent}/draft", {"steps": [STEP], "tools": [TOOL]}),
    ("POST", "/api/v1/agents/{agent}/try", {"dataset": "<dataset>", "row": "<row>"}),
    ("POST", "/api/v1/evals/{eval}/results/dataset", {"dataset": "<dataset>"}),
    ("POST", "/api/v1/grading/claim", {"eval": "<eval>"}),
    ("PUT", "/api/v1/results/<result>/correction", {"verdict": "passed"}),
    ("POST", "/api/v1/grading/<question>/answer", {"answer": "fine"}),
    ("POST", "/api/v1/playground/answer", JUDGE | {"messages": MESSAGES, "variables": {"q": "Hello"}}),
    ("POST", "/api/v1/prompts/{prompt}/promote", {"version": 3, "experiment": "<experiment>", "column": "<candidate>"}),
    ("PUT", "/api/v1/promotion-policy", {"dataset": "<dataset>"}),
    ("POST", "/p/{project}/reviews/policy/", "dataset=<dataset>"),
    ("POST", "/p/{project}/reviews/new/{prompt}/3/", "do=run&dataset=<dataset>&provider=<provider>&model=strong"),
    ("POST", "/p/{project}/experiments/new/", f"run-dataset=<dataset>&{PANEL}&columns1-prompt=<prompt>:1"),
    (
        "POST",
        "/p/{project}/playground/",
        f"do=run&run-dataset=<dataset>&{PANEL}&columns1-name=new&columns1-role=user&columns1-content=Hi",
    ),
]
