import pytest
from django.core.exceptions import ValidationError

from evals.actions import save_eval, set_production
from evals.reach import providers_of
from evals.scoring import resolve, spec_of

JUDGE = {"check": "judge", "provider": "local", "model": "strong"}


@pytest.mark.parametrize(
    ("spec", "blamed"),
    [
        ("number", "check"),
        ({}, "check"),
        ({"check": "vibes"}, "check"),
        ({"check": ["number"]}, "check"),
        ({"check": "number", "eval": "x"}, "check"),
        ({"check": "number", "tolerence": 1}, "tolerence"),
        ({"check": "number", "threshold": 70}, "threshold"),
        ({"check": "number", "required": "no"}, "required"),
        ({"check": "number", "extract": {}}, "extract"),
        ({"check": "number", "extract": "A: "}, "extract"),
        ({"check": "number", "extract": {"regex": "("}}, "extract.regex"),
        ({"check": "number", "mapping": {"context": "output"}}, "mapping"),
        ({"check": "number", "mapping": {"expected": "notes"}}, "mapping"),
        ({"check": "number", "mapping": {"expected": "field:absent"}}, "mapping"),
        ({"check": "regex"}, "pattern"),
        ({"check": "regex", "pattern": "(?=a)"}, "pattern"),
        ({"check": "contains", "value": ""}, "value"),
        ({"check": "json_schema", "schema": {"type": "thing"}}, "schema"),
        ({"check": "latency", "max_ms": 0}, "max_ms"),
        (JUDGE | {"provider": "absent"}, "provider"),
        (JUDGE | {"rubric": "Uses {{context}}"}, "mapping"),
        (JUDGE | {"params": {"stream": True}}, "params"),
        ({"eval": "absent"}, "eval"),
    ],
)
def test_a_refusal_names_the_option(project, provider, spec, blamed):
    with pytest.raises(ValidationError) as refusal:
        resolve(project, spec, ["notes"])
    assert list(refusal.value.message_dict) == [blamed]


def test_a_judge_says_what_it_calls_and_reads(project, provider):
    scoring = resolve(project, JUDGE | {"rubric": "{{context}}", "mapping": {"context": "field:notes"}}, ["notes"])
    assert (providers_of(scoring.graph), scoring.judge, scoring.reads) == ([str(provider.pk)], "strong", ["notes"])


def test_the_fingerprint_follows_behaviour_alone(project, editor):
    def fingerprint(spec):
        return resolve(project, spec, ["notes"]).fingerprint

    plain = {"check": "number"}
    save_eval("sum", graph={"steps": [{"id": "a", "kind": "number", "name": "Sum"}]}, actor=editor.actor)
    alike = [{"eval": "sum"}, plain | {"name": "Mine", "required": False, "tolerance": 0, "threshold": 0.7}]
    assert {fingerprint(spec) for spec in alike} == {fingerprint(plain)}
    changes = [{}, {"tolerance": 1}, {"threshold": 1}, {"mapping": {"expected": "field:notes"}}]
    assert len({fingerprint(plain | change) for change in changes}) == len(changes)


def test_a_saved_eval_is_its_production_version_else_its_latest(project, editor):
    first, second = (save_eval("sum", check={"check": "number", "threshold": n}, actor=editor.actor) for n in (0.5, 1))
    assert resolve(project, {"eval": "sum"}, []).version == second
    set_production(first, actor=editor.actor)
    assert resolve(project, {"eval": "sum"}, []).threshold == 0.5
    assert resolve(project, {"eval": "sum", "version": 2, "threshold": 0.9}, []).threshold == 0.9


def test_a_run_level_eval_is_refused_with_the_reason(project, editor):
    save_eval("whole", check={"check": "number"}, level="run", actor=editor.actor)
    with pytest.raises(ValidationError, match="one answer to one input"):
        resolve(project, {"eval": "whole"}, [])


@pytest.mark.parametrize(
    "spec",
    [
        {"check": "contains", "value": "x", "name": "Mine", "required": False},
        {"check": "json_schema", "schema": {"type": "object"}, "extract": {"after": "\n"}},
        JUDGE | {"rubric": "{{notes}}", "threshold": 0.2, "params": {"temperature": 0}},
        {"eval": "sum"},
        {"eval": "sum", "extract": {"regex": "x"}, "mapping": {"expected": "expected"}},
    ],
)
def test_spec_of_resolves_to_the_same_scorer(project, provider, editor, spec):
    save_eval("sum", check={"check": "number", "mapping": {"expected": "field:notes"}}, actor=editor.actor)
    scoring = resolve(project, spec, ["notes"])
    assert resolve(project, spec_of(scoring), ["notes"]) == scoring
