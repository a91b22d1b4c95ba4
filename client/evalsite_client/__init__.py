"""Evalsite from Python. The functions here use one client, which reads EVALSITE_URL and EVALSITE_API_KEY."""

from evalsite_client.client import Client
from evalsite_client.errors import EvalsiteError, NotIngestedError, UnavailableError
from evalsite_client.gating import Gate, Outcome
from evalsite_client.prompts import Prompt
from evalsite_client.shapes import Experiment, Row
from evalsite_client.tasks import Answer
from evalsite_client.tracing import experiment_trace

_default = Client()

push_dataset = _default.push_dataset
get_rows = _default.get_rows
get_frame = _default.get_frame
save_dataset = _default.save_dataset
upload_media = _default.upload_media
get_media = _default.get_media
get_prompt = _default.get_prompt
push_prompt = _default.push_prompt
evaluate = _default.evaluate
aevaluate = _default.aevaluate
ingest_experiment = _default.ingest_experiment
run_experiment = _default.run_experiment
get_experiment = _default.get_experiment
get_cells = _default.get_cells
pin = _default.pin
compare = _default.compare
gate = _default.gate
request = _default.request

__all__ = [
    "Answer",
    "Client",
    "EvalsiteError",
    "Experiment",
    "Gate",
    "NotIngestedError",
    "Outcome",
    "Prompt",
    "Row",
    "UnavailableError",
    "aevaluate",
    "compare",
    "evaluate",
    "experiment_trace",
    "gate",
    "get_cells",
    "get_experiment",
    "get_frame",
    "get_media",
    "get_prompt",
    "get_rows",
    "ingest_experiment",
    "pin",
    "push_dataset",
    "push_prompt",
    "request",
    "run_experiment",
    "save_dataset",
    "upload_media",
]
