"""Loads the sample project and runs it. A step that is done is skipped, so a start can pick up after another."""

import json
import time

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actions.projects import create_project
from accounts.actor import Actor
from accounts.models import Project
from alerts.actions.rules import create_rule
from datasets.actions.importing import import_path
from datasets.examples import Options
from evals.models import Eval
from evalsite.demo import sample, traffic
from experiments.actions.launch import launch
from experiments.comparison.summary import Outcome
from experiments.comparison.verdict import verdict_of
from experiments.models import Experiment
from history.models import AuditEntry
from jobs.models import ACTIVE, Job
from promotions.actions.reviews import request
from prompts.actions.versions import publish
from prompts.models import Prompt
from providers.actions import create_recorded_provider
from providers.chat import Reply

PROJECT, SLUG = "Evalsite sample", "evalsite-sample"
DATASET, PROMPT, PROVIDER = "Support tickets (model-labelled)", "find-order-number", "Recorded answers"


def run_sample() -> tuple[str, str]:
    """The verdict in words, and the path of its page."""
    project = Project.objects.filter(slug=SLUG).first() or _load()
    actor = Actor.system(project)
    try:
        before, after = sample.VERSIONS
        baseline = _run(1, f"v1: {before}", None, actor)
        experiment = _run(2, f"v2: {after}", baseline, actor)
        _follow_up(baseline, experiment, actor)
    except ValidationError as refusal:
        return f"The sample has been changed, and was not run again: {refusal.messages[0]}", project.get_absolute_url()
    verdict = verdict_of(experiment.current)
    if verdict is None:
        return f"The sample's last run is {experiment.status}, and has no verdict.", experiment.get_absolute_url()
    counts = verdict.summary.counts
    words = f"{counts[Outcome.REGRESSED]} regressed, {counts[Outcome.IMPROVED]} improved"
    return f"Sample prompt v2 against v1, on recorded answers: {words}", experiment.get_absolute_url()


@transaction.atomic
def _load() -> Project:
    actor = Actor.system(create_project(PROJECT, user=None))
    recordings = map(json.loads, sample.ANSWERS.read_text().splitlines())
    replies = {each["request"]: Reply(**each["reply"]) for each in recordings}
    create_recorded_provider(PROVIDER, sample.MODEL, replies, actor=actor)
    import_path(sample.TICKETS, DATASET, Options(expected="order_number"), actor=actor)
    for note, messages in sample.VERSIONS.items():
        publish(PROMPT, messages, note=note, model=sample.MODEL, params=sample.PARAMS, actor=actor)
    traffic.load_traffic(replies, actor)
    return actor.project


def _follow_up(first: Experiment, second: Experiment, actor: Actor) -> None:
    """Version 1 is in production, where an alert watches it, and version 2 waits for approval."""
    if AuditEntry.objects.filter(project=actor.project, action="alert.rule_created").exists():
        return
    while Job.objects.filter(project=actor.project, status__in=ACTIVE).exists():
        time.sleep(0.05)
    with transaction.atomic():
        prompt = Prompt.find(actor.project, PROMPT)
        request(prompt, {"version": 1, "experiment": str(first.pk)}, actor=actor)
        asked = {"version": 2, "experiment": str(second.pk), "ask_for_review": True}
        request(prompt, asked | {"note": "Version 1 gives a number for tickets that have none."}, actor=actor)
        saved = Eval.find(actor.project, traffic.EVAL)
        name = "Too many wrong order numbers"
        create_rule(name=name, eval=saved, metric="pass_rate", threshold=0.8, window_minutes=24 * 60, actor=actor)


def _run(version: int, name: str, baseline: Experiment | None, actor: Actor) -> Experiment:
    spec = {
        "dataset": DATASET,
        "name": name,
        "columns": [{"provider": PROVIDER, "model": sample.MODEL, "prompt": PROMPT, "version": version}],
        "scorers": [{"check": "exact_match"}],
        "baseline": baseline and str(baseline.pk),
    }
    named = Experiment.objects.filter(project=actor.project, name=name).order_by("created_at")
    experiment = named.first() or launch(spec, actor=actor)
    while named.filter(pk=experiment.pk, latest__job__status__in=ACTIVE).exists():
        time.sleep(0.05)
    return named.get(pk=experiment.pk)
