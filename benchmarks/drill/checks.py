"""What must hold once the faults are over. Each check yields what is wrong, from the tables and not from counters."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from benchmarks.drill.provider import JUDGE
from benchmarks.drill.rig import Rig
from benchmarks.drill.traffic import MODELS, ROWS, Ledger, answer

CELLS = """
    SELECT experiment_id::text, model, position, status, output, error
    FROM experiments_cell JOIN experiments_column AS part ON part.id = column_id
"""
RESULTS = """
    monitoring_result AS result JOIN evals_eval AS eval ON eval.id = result.eval_id
"""
UNFINISHED = {
    "jobs are not completed": "SELECT id, status, error FROM jobs_job WHERE status NOT IN ('completed', 'stopped')",
    "units are left": "SELECT job_id, key FROM jobs_unit",
    "results are still owed": "SELECT id, reason FROM monitoring_result WHERE verdict IN ('delayed', 'queued')",
    "traces have not gone quiet": "SELECT trace_id FROM traces_run WHERE quiet_at IS NOT NULL",
    "experiments are not completed": """
        SELECT experiment_id, status FROM experiments_revision JOIN jobs_job ON job_id = jobs_job.id
        WHERE status <> 'completed'
    """,
}
MISSING = {
    "spans lack their right live result": f"""
        SELECT id FROM traces_span AS span WHERE NOT EXISTS (
            SELECT FROM {RESULTS} WHERE eval.name = 'even' AND target_id = span.id
                AND verdict = CASE span.name WHEN 'even' THEN 'passed' ELSE 'failed' END
        )
    """,
    "traces were not judged": f"""
        SELECT id FROM traces_run AS run WHERE NOT EXISTS (
            SELECT FROM {RESULTS} WHERE eval.name = 'judged' AND target_id = run.id AND verdict IN ('passed', 'errored')
        )
    """,
    "evals were never re-scored on anything": f"""
        SELECT 'history' WHERE NOT EXISTS (SELECT FROM {RESULTS} WHERE eval.name = 'history')
    """,
    "re-scored results are wrong": f"""
        SELECT result.id FROM {RESULTS} JOIN traces_span AS span ON span.id = target_id
        WHERE eval.name = 'history' AND verdict <> CASE span.name WHEN 'even' THEN 'passed' ELSE 'failed' END
    """,
}
RESCORED = """
    SELECT number FROM monitoring_round AS round JOIN jobs_job AS job ON job.id = job_id
    JOIN evals_evalversion AS version ON version.id = version_id
    WHERE rescoring AND status = 'completed'
        AND total = (SELECT count(*) FROM monitoring_result WHERE version_id = version.id)
"""
DOUBLED = {
    "places have two cells": "SELECT column_id, position FROM experiments_cell GROUP BY 1, 2 HAVING count(*) > 1",
    "spans are stored twice": "SELECT run_id, span_id FROM traces_span GROUP BY 1, 2 HAVING count(*) > 1",
    "targets have two results": "SELECT version_id, target_id FROM monitoring_result GROUP BY 1, 2 HAVING count(*) > 1",
    "runs' ends were not told exactly once": """
        SELECT id FROM experiments_experiment AS experiment
        WHERE (SELECT count(*) FROM alerts_message WHERE data ->> 'experiment' = experiment.id::text) <> 1
    """,
    "parts of ingests are left": "SELECT upload, start FROM experiments_outputpart",
}
MISCOUNTED = {
    "columns' tallies differ from their cells": """
        SELECT part.id, outcome, tallies -> part.id::text ->> outcome
        FROM experiments_column AS part JOIN experiments_revision USING (experiment_id),
            unnest(ARRAY['passed', 'failed', 'errored', 'unscored']) AS outcome
        WHERE (tallies -> part.id::text ->> outcome)::int IS DISTINCT FROM
            (SELECT count(*) FROM experiments_cell WHERE column_id = part.id AND valid_to IS NULL AND status = outcome)
    """,
    "jobs' progress differs from their total": """
        SELECT id, done, total FROM jobs_job WHERE status = 'completed' AND total > 0 AND done <> total
    """,
    "traces' span counts differ from their spans": """
        SELECT trace_id FROM traces_run AS run
        WHERE span_count <> (SELECT count(*) FROM traces_span WHERE run_id = run.id)
    """,
    "charts' tallies differ from their results": """
        SELECT version_id, verdict, sum(results) FROM (
            SELECT version_id, verdict, results FROM analysis_tally
            UNION ALL SELECT version_id, verdict, -1 FROM monitoring_result
        ) AS sides GROUP BY 1, 2 HAVING sum(results) <> 0
    """,
}


def unfinished(rig: Rig, ledger: Ledger) -> Iterator[str]:
    yield from _found(rig, UNFINISHED)
    yield from _wrong("spoiled replies are still being waited for", [None] * rig.provider.spoiling)


def missing(rig: Rig, ledger: Ledger) -> Iterator[str]:
    """A cell or a judgement may be errored, but only by the provider, and only once trying again has failed."""
    cells = {tuple(cell[:3]): cell[3:] for cell in rig.rows(CELLS)}
    columns = [(run, model) for run in ledger.runs for model in MODELS] + [(run, "") for run in ledger.ingests]
    errored, wrong = Counter[str](), []
    for run, model in columns:
        for position in range(ROWS):
            output, cell = answer(model, position), cells.get((run, model, position))
            if cell and cell[2].startswith("Provider “drill”"):
                errored[model] += 1
            elif cell != ("passed" if output == answer("strong", position) else "failed", output, ""):
                wrong.append((run, model, position, cell))
    errored[JUDGE] = rig.value(f"SELECT count(*) FROM {RESULTS} WHERE verdict = 'errored'")
    spans = rig.rows("SELECT trace_id, span_id FROM traces_span JOIN traces_run ON traces_run.id = run_id")
    rescored = {number for (number,) in rig.rows(RESCORED)}
    yield from _wrong("cells are missing or wrong", wrong)
    unexcused = [(model, count) for model, count in errored.items() if count > rig.provider.excused[model]]
    yield from _wrong("models have more errors than their spoiled replies account for", unexcused)
    yield from _wrong("spans are missing", sorted(set(ledger.spans).difference(spans)))
    yield from _wrong("re-scorings lack results", sorted(set(ledger.rescorings) - rescored))
    yield from _found(rig, MISSING)


def doubled(rig: Rig, ledger: Ledger) -> Iterator[str]:
    made = {pk for (pk,) in rig.rows("SELECT id::text FROM experiments_experiment")}
    yield from _wrong("experiments were never asked for", sorted(made - {*ledger.runs, *ledger.ingests}))
    yield from _found(rig, DOUBLED)


def miscounted(rig: Rig, ledger: Ledger) -> Iterator[str]:
    yield from _found(rig, MISCOUNTED)


CHECKS: dict[str, Callable[[Rig, Ledger], Iterator[str]]] = {
    "every run has ended": unfinished,
    "everything acknowledged is there": missing,
    "nothing is doubled": doubled,
    "counters equal their cells and results": miscounted,
}


def _found(rig: Rig, queries: dict[str, str]) -> Iterator[str]:
    for problem, sql in queries.items():
        yield from _wrong(problem, rig.rows(sql))


def _wrong(problem: str, cases: Sequence[object]) -> Iterator[str]:
    if cases:
        yield f"{len(cases):,} {problem}, such as {cases[0]}"
