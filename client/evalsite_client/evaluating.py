import asyncio
import contextvars
from collections.abc import Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from evalsite_client.connection import given
from evalsite_client.datasets import Datasets
from evalsite_client.errors import EvalsiteError, NotIngestedError
from evalsite_client.experiments import Experiments
from evalsite_client.hashing import code_hash
from evalsite_client.progress import Progress
from evalsite_client.shapes import Experiment
from evalsite_client.tasks import Function, Runner, Scorer

CONCURRENCY = 8
MAX_REPETITIONS = 50  # the server's limit, which an ingest would meet only after the work is done
Scorers = Iterable[Function | Mapping[str, Any]]


class Evaluation:
    """One run of a task: the steps are apart so that each can be blocking or awaited."""

    def __init__(
        self,
        client: "Evaluating",
        task: Function,
        scorers: Scorers,
        concurrency: int,
        repetitions: int,
        progress: bool,
        spec: dict[str, Any],
    ) -> None:
        if not callable(task):
            raise TypeError("The task must be a function.")
        if not (isinstance(concurrency, int) and concurrency >= 1):
            raise ValueError("concurrency must be 1 or more.")
        if not (isinstance(repetitions, int) and 1 <= repetitions <= MAX_REPETITIONS):
            raise ValueError(f"repetitions must be from 1 to {MAX_REPETITIONS}.")
        self.client, self.repetitions, self.progress = client, repetitions, progress
        own, spec["scorers"] = _split(scorers)
        # This cuts a version if the dataset has edits, so the rows that are read are the rows that are scored.
        prepared = client.connection.call("POST", "/experiments/ingest/prepare", spec, repeatable=True)
        dataset, version = prepared["dataset_id"], prepared["dataset_version"]
        self.rows = list(islice(client._rows(dataset, version), prepared["rows"]))
        self.runner = Runner(task, own, set(prepared["inputs"]), concurrency)
        self.outputs: list[dict[str, Any]] = []
        self.request: dict[str, Any] = spec | {"dataset": dataset, "dataset_version": version, "outputs": self.outputs}

    async def run(self) -> None:
        with Progress("Running", self.progress) as bar:

            def done(output: dict[str, Any]) -> None:
                self.outputs.append(output)
                bar.update(len(self.outputs), len(self.rows) * self.repetitions, bar.errored + ("error" in output))

            await self.runner.run(self.rows, self.repetitions, done)

    def ingest(self) -> Experiment:
        try:
            experiment = self.client.ingest_experiment(**self.request, wait=False)
        except EvalsiteError as cause:
            error = NotIngestedError(str(cause), cause.status, cause.fields)
            error.request = self.request
            raise error from cause
        return self.client.wait(experiment, progress=self.progress)


class Evaluating(Datasets, Experiments):
    def evaluate(
        self,
        dataset: str,
        task: Function,
        *,
        scorers: Scorers = (),
        concurrency: int = CONCURRENCY,
        repetitions: int = 1,
        progress: bool = True,
        **options: Any,
    ) -> Experiment:
        """Call `task(inputs)` for each row, and store what it returns or raises as an experiment.

        `scorers` holds your functions and the server's scorers. `options` are those of `ingest_experiment`.
        """
        evaluation = Evaluation(self, task, scorers, concurrency, repetitions, progress, {"dataset": dataset} | options)
        _complete(evaluation.run())
        return evaluation.ingest()

    async def aevaluate(
        self,
        dataset: str,
        task: Function,
        *,
        scorers: Scorers = (),
        concurrency: int = CONCURRENCY,
        repetitions: int = 1,
        progress: bool = True,
        **options: Any,
    ) -> Experiment:
        """`evaluate` on the caller's event loop, for a task whose connections belong to that loop."""
        spec = {"dataset": dataset} | options
        evaluation = await asyncio.to_thread(Evaluation, self, task, scorers, concurrency, repetitions, progress, spec)
        await evaluation.run()
        return await asyncio.to_thread(evaluation.ingest)


def _split(scorers: Scorers) -> tuple[list[Scorer], list[dict[str, Any]]]:
    """The functions to run here, and every scorer as the server knows it."""
    own: dict[str, Scorer] = {}
    specs = []
    for scorer in scorers:
        spec: dict[str, Any] = {"function": scorer} if callable(scorer) else dict(scorer)
        if function := spec.pop("function", None):
            name = spec.pop("name", None) or getattr(function, "__name__", type(function).__name__)
            if name in own:
                raise ValueError(f'Two scorers are called {name}. Name one: {{"function": …, "name": …}}.')
            own[name] = Scorer(name, function)
            spec = given(code_hash=code_hash(function)) | spec | {"check": "reported", "score": name}
        specs.append(spec)
    return list(own.values()), specs


def _complete(work: Coroutine[Any, Any, None]) -> None:
    if not _loop_is_running():
        asyncio.run(work)
        return
    # As in a notebook. The work gets a loop of its own, which an interrupt here has to stop.
    loop = asyncio.new_event_loop()
    task = loop.create_task(work, context=contextvars.copy_context())
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)
    finally:
        loop.close()


def _loop_is_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
