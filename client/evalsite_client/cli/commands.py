"""What each command does. Each returns its exit code."""

import json
from argparse import Namespace
from pathlib import Path

from evalsite_client.cli import junit, markdown, terminal, yaml_files
from evalsite_client.cli.runs import GATE_OPTIONS, RunFile
from evalsite_client.cli.yaml_files import UsageError
from evalsite_client.client import Client
from evalsite_client.connection import given, segment
from evalsite_client.gating import PINNED, NoBaselineError, Outcome, Rules
from evalsite_client.text import counted, printable

PROMPT_KEYS = ("name", "model", "params", "messages")


def push_dataset(client: Client, asked: Namespace) -> int:
    reading = given(expected=asked.expected, key=asked.key, metadata=asked.metadata, encoding=asked.encoding)
    reading["mode"] = "replace" if asked.replace else "append"
    done = client.push_dataset(asked.name or asked.file.stem, asked.file, **reading)
    changes = ", ".join(f"{done[what]:,} {what}" for what in ("added", "changed", "removed") if done[what])
    size = counted(done["rows"], "row")
    for line in [f"Dataset {done['name']} v{done['version']}: {size}; {changes or 'no change'}.", *done["notes"]]:
        print(printable(line))
    return 0


def pull_dataset(client: Client, asked: Namespace) -> int:
    client.save_dataset(asked.name, asked.file, version=asked.version)
    print(f"Wrote {asked.file}.")
    return 0


def push_prompt(client: Client, asked: Namespace) -> int:
    wording = {"name": asked.file.stem} | yaml_files.read(asked.file)
    if "messages" not in wording or not set(wording) <= set(PROMPT_KEYS):
        raise UsageError(f"{asked.file}: a prompt has `messages`, and may have `name`, `model` and `params`.")
    prompt = client.push_prompt(**given(**wording), note=asked.note)
    print(printable(f"Prompt {prompt.name} is at version {prompt.version}."))
    return 0


def pull_prompt(client: Client, asked: Namespace) -> int:
    reply = client.request("GET", f"/prompts/{segment(asked.name)}", **given(label=asked.label, version=asked.version))
    wording = {key: reply[key] for key in PROMPT_KEYS if reply[key]}
    as_json = asked.file.suffix == ".json"
    text = json.dumps(wording, ensure_ascii=False, indent=2) + "\n" if as_json else yaml_files.dump(wording)
    _write(asked.file, text.encode())
    print(f"Wrote version {reply['version']} to {asked.file}.")
    return 0


def run(client: Client, asked: Namespace) -> int:
    experiment = RunFile(asked.file).run(client, **given(name=asked.name, system_version_label=asked.label))
    terminal.show_run(experiment)
    if experiment["baseline"] and experiment["verdict"]:
        baseline = client.get_experiment(experiment["baseline"])
        terminal.show_verdicts(experiment, baseline, client.compare(baseline, experiment), sentences=True)
    if experiment["status"] != "completed":
        return Outcome.ERRORS
    if asked.pin:
        if any(column["errored"] or column["pass_rate"] is None for column in experiment["columns"]):
            print("\nNot pinned: rows that a baseline has no score for cannot show a regression.")
            return Outcome.ERRORS
        client.pin(experiment)
        print("\nPinned as the dataset's baseline.")
    return 0


def pin(client: Client, asked: Namespace) -> int:
    pinned = client.pin(asked.experiment)
    print(printable(f"Pinned {pinned['name']} as the baseline of {pinned['dataset']}."))
    return 0


def compare(client: Client, asked: Namespace) -> int:
    candidate = client.wait(asked.candidate, progress=False)
    baseline = client.get_experiment(asked.baseline, dataset=candidate["dataset_id"])
    terminal.show_run(candidate)
    terminal.show_verdicts(candidate, baseline, client.compare(baseline, candidate), sentences=True)
    return 0


def gate(client: Client, asked: Namespace) -> int:
    options = given(**{name: getattr(asked, name, None) for name in GATE_OPTIONS})
    target = asked.target
    if Path(target).suffix in (".yaml", ".yml"):
        file = RunFile(Path(target))
        options = given(**file.gate) | options
        # Both are checked before the run is paid for.
        wanted = str(options.pop("baseline", PINNED))
        Rules(**options).require_a_measure(wanted)
        try:
            baseline = client.find_baseline(file.spec["dataset"], wanted)
        except NoBaselineError as error:
            _write(asked.markdown, markdown.no_baseline(str(error)).encode())
            _write(asked.junit, junit.no_baseline(file.spec["dataset"], str(error)))
            raise
        options["baseline"] = baseline["id"] if baseline else "none"
        overrides = given(name=asked.name, system_version_label=asked.label, baseline=options["baseline"])
        target = file.run(client, **overrides)
    result = client.gate(target, **options)
    terminal.show_gate(result)
    _write(asked.markdown, markdown.summary(result).encode())
    _write(asked.junit, junit.report(result))
    return result.outcome


def _write(path: Path | None, content: bytes) -> None:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
