import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from evalsite_client.connection import Connection, given, segment
from evalsite_client.errors import EvalsiteError
from evalsite_client.gating import MIN_COVERAGE, PINNED, Gate, NoBaselineError, Rules
from evalsite_client.ingesting import ingest
from evalsite_client.progress import Progress
from evalsite_client.shapes import Experiment, Verdict

FIRST_LOOK, LONGEST_LOOK = 0.05, 0.5
ACTIVE = ("pending", "running")
Reference = Experiment | str  # the experiment, its id or its name


class Experiments:
    connection: Connection

    def ingest_experiment(
        self,
        dataset: str,
        outputs: Iterable[Mapping[str, Any]],
        *,
        name: str | None = None,
        evaluator_ids: Sequence[str] | None = None,
        judge: Mapping[str, Any] | None = None,
        system_version_label: str | None = None,
        wait: bool = True,
        progress: bool = False,
        **options: Any,
    ) -> Experiment:
        """Have outputs that you made scored as one experiment. `options` are the API's, such as `scorers`."""
        spec = given(
            dataset=dataset,
            name=name,
            evaluator_ids=evaluator_ids,
            judge=judge,
            system_version_label=system_version_label,
        )
        experiment = self._linked(ingest(self.connection, spec | options, outputs))
        return self.wait(experiment, progress=progress) if wait else experiment

    def run_experiment(
        self,
        dataset: str,
        columns: Sequence[Mapping[str, Any]],
        *,
        wait: bool = True,
        progress: bool = True,
        **options: Any,
    ) -> Experiment:
        """Have the server ask models. `options` are the API's, such as `scorers`."""
        spec = {"dataset": dataset, "columns": columns, **options}
        experiment = self._linked(self.connection.create("/experiments", spec))
        return self.wait(experiment, progress=progress) if wait else experiment

    def wait(self, experiment: Reference, *, progress: bool = False) -> Experiment:
        """The experiment once it has ended, be it completed, stopped or failed."""
        latest, pause = self.get_experiment(experiment), FIRST_LOOK
        progress = progress and latest["status"] in ACTIVE
        with Progress("Scoring" if latest["type"] == "external" else "Running", progress) as bar:
            while True:
                errored = sum(column["errored"] for column in latest["columns"]) * (latest["type"] != "external")
                bar.update(latest["progress"]["done"], latest["progress"]["total"], errored, latest["waiting"] or "")
                if latest["status"] not in ACTIVE:
                    return latest
                time.sleep(pause)
                latest, pause = self.get_experiment(latest), min(pause * 1.5, LONGEST_LOOK)

    def get_experiment(self, experiment: Reference, *, dataset: str | None = None) -> Experiment:
        """By id or name. Two datasets may each have one of a name, and then `dataset` says which."""
        if not isinstance(experiment, str):
            return self._linked(self.connection.call("GET", f"/experiments/{segment(experiment['id'])}"))
        for archived in ("false", "true") if experiment else ():
            found = list(self.connection.pages("/experiments", name=experiment, dataset=dataset, archived=archived))
            if len(found) > 1:
                raise EvalsiteError(f"Several datasets have an experiment “{experiment}”. Use its id.")
            if found:
                return self._linked(found[0])
        raise EvalsiteError(f"There is no experiment “{experiment}”.", 404)

    def get_cells(self, experiment: Reference, *, status: str | None = None) -> Iterator[dict[str, Any]]:
        return self.connection.pages(f"/experiments/{self.get_experiment(experiment)['id']}/cells", status=status)

    def pin(self, experiment: Reference) -> Experiment:
        """Make it the baseline of its dataset."""
        path = f"/experiments/{self.get_experiment(experiment)['id']}"
        return self._linked(self.connection.call("PATCH", path, {"pinned": True}))

    def compare(self, baseline: Reference, candidate: Reference) -> list[Verdict]:
        """Each of the candidate's columns against the baseline's most similar one, once both have ended."""
        new = self.wait(candidate)
        old = self.wait(self.get_experiment(baseline, dataset=new["dataset_id"]))
        reply = self.connection.call("GET", f"/experiments/{new['id']}/verdicts", params={"baseline": old["id"]})
        for row in (row for verdict in reply["results"] for row in verdict["regressions"] if row["trace_url"]):
            row["trace_url"] = self.connection.url + row["trace_url"]
        return list(reply["results"])

    def gate(
        self,
        experiment: Reference,
        *,
        baseline: Reference = PINNED,
        min_pass_rate: float | None = None,
        min_scores: Mapping[str, float] | None = None,
        max_scores: Mapping[str, float] | None = None,
        max_errors: int = 0,
        min_coverage: float = MIN_COVERAGE,
    ) -> Gate:
        """Judge a run against the pinned baseline or a named one. With `baseline="none"`, by the thresholds alone."""
        rules = Rules(min_pass_rate, min_scores or {}, max_scores or {}, max_errors, min_coverage)
        rules.require_a_measure(baseline)
        run = self.wait(experiment)
        try:
            chosen = self.find_baseline(run["dataset_id"], baseline)
            if chosen and chosen["id"] == run["id"]:
                raise NoBaselineError("This run is itself the baseline, so there is nothing to compare it with.")
        except NoBaselineError as error:
            return Gate.judge(run, rules, no_baseline=str(error))
        return Gate.judge(run, rules, chosen, self.compare(chosen, run) if chosen else [])

    def find_baseline(self, dataset: str, baseline: Reference = PINNED) -> Experiment | None:
        """Never the latest run: a retry of a failed job would pass against its own regression."""
        if baseline == "none":
            return None
        if baseline == PINNED:
            found: Experiment | None = next(self.connection.pages("/experiments", dataset=dataset, pinned="true"), None)
            if found is None:
                raise NoBaselineError(
                    "The dataset has no pinned baseline. Pin a run that you trust (evalsite-client pin NAME), or name "
                    "one. The gate never falls back on the latest run."
                )
        else:
            try:
                found = self.get_experiment(baseline, dataset=dataset)
            except EvalsiteError as error:
                if error.status != 404 or error.fields:
                    raise
                raise NoBaselineError(f"The dataset has no experiment “{baseline}” to be the baseline.") from None
        found = self.wait(found)
        if found["status"] != "completed":
            raise NoBaselineError(f"The baseline “{found['name']}” did not complete: it is {found['status']}.")
        return found

    def _linked(self, experiment: Experiment) -> Experiment:
        experiment["url"] = self.connection.url + experiment["url"]
        return experiment
