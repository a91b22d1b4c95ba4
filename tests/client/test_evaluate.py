import asyncio
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from evalsite_client import Answer, EvalsiteError, NotIngestedError


def right(inputs):
    return str(inputs["a"] + 1)


def figures(experiment):
    return tuple(experiment["columns"][0][name] for name in ("passed", "failed", "errored", "unscored", "missing"))


def test_the_task_gets_the_inputs_and_nothing_that_gives_the_answer_away(evalsite):
    row = {"q": ["x"], "hint": "h", "gold": "g", "expected": "e"}
    evalsite.push_dataset("secretive", [row], metadata=["hint"])
    seen = []

    def task(inputs):
        seen.append(repr(inputs))
        inputs["q"].clear()
        return "g"

    def informed(**known):
        return known == {
            "output": "g",
            "expected": "e",
            "inputs": {"q": ["x"], "hint": "h", "gold": "g"},
            "metadata": {},
        }

    scorers = [informed, {"check": "exact_match"}]
    experiment = evalsite.evaluate("secretive", task, scorers=scorers, base_column="gold", repetitions=2)
    assert seen == ["{'q': ['x']}"] * 2
    assert figures(experiment) == (2, 0, 0, 0, 0)


def test_an_edit_during_the_run_changes_nothing(evalsite, sums):
    def task(inputs):
        if inputs["a"] == 0:
            evalsite.push_dataset(sums, [{"a": 11, "expected": "other"}], mode="replace")
        return right(inputs)

    experiment = evalsite.evaluate(sums, task)
    assert (experiment["dataset_version"], figures(experiment)) == (1, (12, 0, 0, 0, 0))


def test_edits_that_have_no_version_yet_are_run_and_scored(evalsite, sums):
    evalsite.request("DELETE", f"/datasets/{sums}/rows/{evalsite.get_rows(sums)[0]['id']}")
    evalsite.request("POST", f"/datasets/{sums}/rows", {"rows": [{"inputs": {"a": 40}, "expected": "41"}]})
    experiment = evalsite.evaluate(sums, right)
    assert (experiment["dataset_version"], figures(experiment)) == (2, (12, 0, 0, 0, 0))
    assert [cell["output"] for cell in evalsite.get_cells(experiment)][-1] == "41"


def test_whatever_goes_wrong_in_a_task_costs_one_cell(evalsite, sums):
    @dataclass
    class Reply:
        paid: bool

    async def cancelled():
        raise asyncio.CancelledError

    ways = [
        lambda: 1 / 0,
        lambda: next(iter([])),
        lambda: None,
        object,
        sys.exit,
        lambda: float("nan"),
        cancelled,
        lambda: Answer("x", cost=-1),
        lambda: Answer("x", metadata=["context"]),
        lambda: Reply(True),
        lambda: "a\x00\ud800",
        lambda: "",
    ]
    experiment = evalsite.evaluate(sums, lambda inputs: ways[inputs["a"]](), limit=len(ways))
    cells = list(evalsite.get_cells(experiment))
    assert [cell["error"].partition(":")[0] for cell in cells[:9]] == [
        *("ZeroDivisionError", "RuntimeError", "The task returned None.", "TypeError", "SystemExit"),
        *("ValueError", "RuntimeError", "ValueError", "TypeError"),
    ]
    assert [cell["output"] for cell in cells[9:]] == ['{"paid": true}', "a\ufffd\ufffd", ""]
    assert figures(experiment) == (0, 3, 9, 0, 0)


def test_a_scorer_that_breaks_is_an_error_and_never_a_zero(evalsite, sums):
    async def picky(inputs):
        return [np.True_, 0.25, None, 7, "good"][inputs["a"]]

    experiment = evalsite.evaluate(sums, right, scorers=[picky], limit=6)
    results = [cell["results"][0] for cell in evalsite.get_cells(experiment)]
    assert [one["verdict"] for one in results] == ["passed", "failed", "skipped", "errored", "errored", "errored"]
    assert "IndexError" in results[5]["reason"]
    assert experiment["columns"][0]["mean_score"] == 0.625


def test_rows_run_at_once_up_to_the_concurrency(evalsite, sums):
    together, threads = threading.Barrier(4, timeout=20), set()

    def task(inputs):
        together.wait()
        threads.add(threading.get_ident())
        return right(inputs)

    assert figures(evalsite.evaluate(sums, task, concurrency=4))[0] == 12
    assert len(threads) == 4


def test_it_runs_inside_an_event_loop_as_in_a_notebook(evalsite, sums):
    loops, ended = [], []

    async def task(inputs):
        loops.append(asyncio.get_running_loop())
        return right(inputs)

    async def notebook():
        ended.extend([evalsite.evaluate(sums, task), await evalsite.aevaluate(sums, task), asyncio.get_running_loop()])

    thread = threading.Thread(target=asyncio.run, args=[notebook()])
    thread.start()
    thread.join()
    assert [figures(experiment)[0] for experiment in ended[:2]] == [12, 12]
    assert loops[-1] is ended[2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "taken"}, "already has an experiment"),
        ({"baseline": "nowhere"}, "no experiment “nowhere”"),
        ({"scorers": [{"check": "exact"}]}, r"scorers\[0\]"),
        ({"scorers": [lambda answer: 1]}, "takes “answer”"),
        ({"scorers": [lambda output: 1, lambda output: 0]}, "Two scorers"),
        ({"nmae": "x"}, "nmae: There is no such option"),
        ({"repetitions": 51}, "from 1 to 50"),
    ],
)
def test_a_mistake_is_refused_before_the_task_runs(evalsite, sums, options, message):
    evalsite.ingest_experiment(sums, [{"item_position": 0, "output": "1"}], name="taken", wait=False)
    calls = []
    with pytest.raises((EvalsiteError, TypeError, ValueError), match=message):
        evalsite.evaluate(sums, calls.append, **options)
    assert not calls


def test_outputs_that_could_not_be_stored_are_not_lost(relay, relayed, sums):
    def task(inputs):
        relay.down = True
        return right(inputs)

    with pytest.raises(NotIngestedError, match="502") as raised:
        relayed.evaluate(sums, task)
    relay.down = False
    assert figures(relayed.ingest_experiment(**raised.value.request))[0] == 12


def test_a_log_gets_plain_lines(evalsite, sums, capsys):
    evalsite.evaluate(sums, lambda inputs: 1 / inputs["a"])
    lines = capsys.readouterr().err.split("\n")
    assert lines[0].startswith("Running: 12 of 12, 1 errored, in ")
    assert all(line.isprintable() for line in lines)
