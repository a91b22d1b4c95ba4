"""An experiment as a YAML file describes it."""

import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from evalsite_client.cli import yaml_files
from evalsite_client.cli.yaml_files import UsageError
from evalsite_client.client import Client
from evalsite_client.shapes import Experiment
from evalsite_client.tasks import Function

GATE_OPTIONS = ("baseline", "min_pass_rate", "min_scores", "max_scores", "max_errors", "min_coverage")


class RunFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.spec = yaml_files.read(path)
        self.gate = self.spec.pop("gate", None) or {}
        if not isinstance(self.gate, dict) or not set(self.gate) <= set(GATE_OPTIONS):
            raise UsageError(f"{path}: `gate` takes {', '.join(GATE_OPTIONS)}.")
        if not isinstance(self.spec.get("dataset"), str):
            raise UsageError(f"{path}: name a `dataset`.")
        if ("task" in self.spec) == ("columns" in self.spec):
            raise UsageError(f"{path}: give either `task`, for your own function, or `columns`, for models.")
        scorers = self.spec.get("scorers", [])
        if not (isinstance(scorers, list) and all(isinstance(scorer, dict) for scorer in scorers)):
            raise UsageError(f"{path}: `scorers` is a list, of items like `- check: exact_match`.")
        if "columns" in self.spec and any("function" in scorer for scorer in scorers):
            raise UsageError(f"{path}: a scorer's `function` needs a `task`. To score `columns`, use a Python eval.")
        if "baseline" in self.spec:
            self.gate.setdefault("baseline", self.spec["baseline"] or "none")

    def run(self, client: Client, **overrides: Any) -> Experiment:
        spec = self.spec | overrides
        if "columns" in spec:
            spec.pop("system_version_label", None)  # a column's model and prompt say what ran
            return client.run_experiment(**spec)
        scorers = [
            scorer | {"function": self._function(scorer["function"])} if "function" in scorer else scorer
            for scorer in spec.get("scorers", [])
        ]
        spec["task"], spec["scorers"] = self._function(spec["task"]), scorers
        return client.evaluate(**spec)

    def _function(self, reference: object) -> Function:
        """`module:name`, found beside the file or in the current folder."""
        module, _, name = str(reference).partition(":")
        if not (module and name):
            raise UsageError(f"{self.path}: name a function as `module:function`, not as `{reference}`.")
        sys.path[:0] = [one for one in (str(self.path.resolve().parent), str(Path.cwd())) if one not in sys.path]
        try:
            found = reduce(getattr, name.split("."), import_module(module))
        except (Exception, SystemExit) as error:
            raise UsageError(f"{self.path}: {reference} cannot be loaded. {type(error).__name__}: {error}") from None
        if not callable(found):
            raise UsageError(f"{self.path}: {reference} is not a function.")
        return found
