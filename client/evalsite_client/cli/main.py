import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from uuid import uuid4

from evalsite_client.cli import commands
from evalsite_client.cli.yaml_files import UsageError
from evalsite_client.client import Client
from evalsite_client.encoding import to_json
from evalsite_client.errors import EvalsiteError, NotIngestedError
from evalsite_client.gating import NoBaselineError, Outcome
from evalsite_client.text import printable

FAILED, MISUSED, INTERRUPTED = 1, 2, 130
EPILOG = """The server and the project come from EVALSITE_URL and EVALSITE_API_KEY.
Exit codes: 0 passed, 1 a request failed, 2 a wrong option or file, 3 a certain regression, 4 a missed threshold,
5 errored cells, 6 too little to go on."""


def main(arguments: Sequence[str] | None = None) -> int:
    asked = _parser().parse_args(arguments)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace", line_buffering=True)
    try:
        with Client() as client:
            return int(asked.command(client, asked))
    except NoBaselineError as error:
        return _complain(error, Outcome.NO_BASELINE)
    except NotIngestedError as error:
        kept = Path(f"evalsite-outputs-{uuid4().hex[:8]}.json")
        kept.write_text(to_json(error.request), "ascii")
        return _complain(f"{error}\nThe outputs are kept in {kept}, as the arguments of ingest_experiment.", FAILED)
    except EvalsiteError as error:
        return _complain(error, FAILED)
    except (UsageError, OSError, TypeError, ValueError) as error:  # the library's own refusals of an argument
        return _complain(error, MISUSED)
    except KeyboardInterrupt:
        return _complain("Interrupted.", INTERRUPTED)


def _complain(error: object, code: int) -> int:
    for line in str(error).splitlines():
        print(f"evalsite-client: {printable(line)}", file=sys.stderr)
    return int(code)


def _parser() -> ArgumentParser:
    parser = ArgumentParser("evalsite-client", description="Evalsite from a terminal and from CI.", epilog=EPILOG)
    top = parser.add_subparsers(required=True, metavar="COMMAND")
    push = top.add_parser("push", help="Send a dataset or a prompt.").add_subparsers(required=True)
    pull = top.add_parser("pull", help="Write a dataset or a prompt to a file.").add_subparsers(required=True)

    add = _command(
        push,
        "dataset",
        commands.push_dataset,
        "Import a CSV, Excel, JSON or JSONL file, or a zip or folder with media.",
    )
    add("file", type=Path)
    add("--name", help="by default, the file's")
    add("--expected", metavar="COLUMN", help="the column that holds the right answers")
    add("--key", metavar="COLUMN", help="the column that identifies a row")
    add("--metadata", metavar="COLUMN", action="append", help="a column that tasks are not given; may be repeated")
    add("--encoding", help="by default, the server detects it")
    add("--replace", action="store_true", help="remove the rows that the file lacks")

    add = _command(pull, "dataset", commands.pull_dataset, "Write a dataset in the format of the file's suffix.")
    add("name")
    add("file", type=Path)
    add("--version", type=int, help="by default, the rows as they are now")

    add = _command(push, "prompt", commands.push_prompt, "Publish a YAML file as the next version, if it differs.")
    add("file", type=Path)
    add("--note", default="", help="what changed")

    add = _command(pull, "prompt", commands.pull_prompt, "Write a prompt as YAML or JSON: by default, its latest.")
    add("name")
    add("file", type=Path)
    add("--label", help="such as production")
    add("--version", type=int)

    add = _command(top, "run", commands.run, "Run the experiment that a YAML file describes.")
    add("file", type=Path)
    _naming(add)
    add("--pin", action="store_true", help="make it the dataset's baseline, if no cell errored")

    add = _command(top, "gate", commands.gate, "Run a YAML file, or take a run, and fail if it is not good enough.")
    add("target", metavar="FILE_OR_EXPERIMENT")
    _naming(add)
    add("--baseline", help="pinned (the default), an experiment's name or id, or none")
    add("--min-pass-rate", type=float, metavar="RATE", help="from 0 to 1")
    add("--max-errors", type=int, metavar="CELLS", help="by default, 0")
    add("--min-coverage", type=float, metavar="SHARE", help="of the rows, to be compared; by default, 0.8")
    add("--markdown", type=Path, metavar="FILE", help="write a summary for a pull request")
    add("--junit", type=Path, metavar="FILE", help="write JUnit XML")

    add = _command(top, "compare", commands.compare, "Compare two runs, by name or id.")
    add("baseline")
    add("candidate")

    _command(top, "pin", commands.pin, "Make a run the baseline of its dataset.")("experiment")
    return parser


def _command(group: Any, name: str, command: Callable[[Client, Namespace], int], about: str) -> Callable[..., object]:
    parser: ArgumentParser = group.add_parser(name, help=about, description=about)
    parser.set_defaults(command=command)
    return parser.add_argument


def _naming(add: Callable[..., object]) -> None:
    add("--name", help="the run's name; by default, one is made")
    add("--label", help="the version of your task, such as a commit")
