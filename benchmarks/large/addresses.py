"""Every address that the URL configuration answers, on a project's largest objects, so that none can be forgotten."""

import re
from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.urls import URLResolver, get_resolver, reverse

from accounts.models import Project
from agents.models import Agent, Service
from alerts.models import Channel, Rule
from analysis.models import Exam
from benchmarks.large.queries import admin_queries, queries
from datasets.models import Row, Upload
from experiments.models import Experiment, Judging
from monitoring.models import Question, Result
from promotions.models import Review
from prompts.models import Draft
from providers.models import Provider
from traces.models import Span

# Patterns, links that carry a secret, downloads, and the probe.
LEFT_OUT = re.compile(r"[\^$]|<str:token>|/export/?$|/media/|healthz|^admin/.")
PARAMETER = re.compile(r"([\w-]*)/<\w+:(\w+)>")


def addresses(project: Project) -> list[str]:
    """Some take no GET, and will answer 405."""
    samples = _samples(project)

    def fill(match: re.Match[str]) -> str:
        """By its own name, or else by the word before it. One with no sample gets a 404, which is reported."""
        return f"{match[1]}/{samples.get(match[2], samples.get(match[1], 'no-sample'))}"

    asked = queries(samples)
    found = []
    for route in _routes(get_resolver(), ""):
        if not LEFT_OUT.search(route):
            short = re.sub(r"<[^>]+>", "*", route).removeprefix("p/*/").replace("api/v1/", "api/")
            found += [f"/{PARAMETER.sub(fill, route)}?{query}".rstrip("?") for query in asked.get(short, [""])]
    return [*found, *_admin_pages(samples)]


def _routes(resolver: URLResolver, prefix: str) -> Iterator[str]:
    for one in resolver.url_patterns:
        route = prefix + str(one.pattern)
        if isinstance(one, URLResolver):
            yield from _routes(one, route)
        elif not hasattr(one.callback, "cls") or hasattr(one.callback.cls, "get"):
            yield route


def _admin_pages(samples: dict[str, Any]) -> Iterator[str]:
    for model, records in admin.site._registry.items():
        name = f"admin:{model._meta.app_label}_{model._meta.model_name}"
        yield from (f"{reverse(f'{name}_changelist')}?{query}".rstrip("?") for query in admin_queries(records, samples))
        key = samples["scenario"] if model is Row else model._base_manager.values_list("pk", flat=True).last()
        if key is not None:
            yield reverse(f"{name}_change", args=[key])


def _samples(project: Project) -> dict[str, Any]:
    runs = Experiment.objects.whole().filter(project=project).order_by("-row_count", "-created_at")
    run = runs.filter(type=Experiment.Type.LLM)[0]
    first, second = run.current.columns[:2]
    cell = run.current.cells(second).latest("position")
    exam = Exam.objects.filter(version__eval__project=project)[0]
    result = Result.objects.filter(eval=exam.version.eval).latest("at")
    agent = Agent.objects.filter(project=project, drafts__isnull=False)[0]
    span = Span.objects.get(pk=result.target_id)
    judging = Judging.objects.filter(job__project=project)[0]
    draft = Draft.objects.filter(prompt__project=project)[0]
    return {
        "project": project.slug,
        **dict.fromkeys(["number", "people", "invitations", "keys"], 1),
        "part": "input",
        "providers": Provider.objects.filter(project=project)[0].pk,
        "prompts": draft.prompt_id,
        "new": draft.prompt_id,
        "drafts": draft.pk,
        "datasets": run.dataset_id,
        "series": run.dataset_id,
        "scenario": cell.scenario,
        "last_row": cell.row,
        **dict.fromkeys(["import", "uploads"], Upload.objects.filter(project=project).latest("created_at").pk),
        "experiments": run.pk,
        "run": run,
        "cells": cell.pk,
        "pair": f"baseline={first.pk}&candidate={second.pk}",
        "pairwise": judging.pk,
        "judged": f"baseline={judging.comparison.baseline_column_id}&candidate={judging.comparison.column_id}",
        "evals": result.eval_id,
        "eval": result.eval,
        "results": result.pk,
        "grading": Question.objects.filter(project=project)[0].pk,
        "trace_id": span.run.trace_id,
        "span_id": span.span_id,
        "conversations": span.run.conversation_id,
        "reviews": Review.objects.filter(project=project).exclude(column=None).latest("created_at").pk,
        "exams": exam.pk,
        "agents": agent.pk,
        "services": Service.objects.filter(project=project)[0].pk,
        "rules": Rule.objects.filter(project=project)[0].pk,
        "channels": Channel.objects.filter(project=project)[0].pk,
    }
