"""A piper voice speaks and whisper-tiny listens, both on this machine's CPU."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import jiwer
import pytest

from tests.support.examples import examples
from tests.support.pumps import eventually

pytestmark = pytest.mark.slow

PACKAGES = ["torch==2.13.0", "transformers[serving]==5.27.1", "librosa==0.11.0", "python-multipart", "piper-tts==1.8.0"]
WHISPER = "openai/whisper-tiny"
SENTENCES = [
    "The ferry leaves the harbour at dawn, whatever the weather.",
    "Please put the blue folder back on the top shelf.",
    "Doctor Nguyen prescribed twenty-five milligrams of amitriptyline.",
    "Is it too late to change my seat?",
    "Our order from Llanelli came three weeks late.",
]
CLEAN = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.RemoveMultipleSpaces(), jiwer.Strip()])


@contextmanager
def serving(*command):
    """The command's last argument is to be its port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = free.getsockname()
    process = subprocess.Popen([*command, str(address[1])], env=os.environ | {"OMP_NUM_THREADS": "1"})

    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    try:
        eventually(listening, 180)
        yield f"http://127.0.0.1:{address[1]}/v1"
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture
def urls(request):
    """The environment stays in pytest's cache, as it is slow to make."""
    programs = request.config.cache.mkdir("speech-models") / "bin"
    subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
    subprocess.run([programs / "pip", "install", "--quiet", *PACKAGES], check=True)
    [example] = examples("docs/providers.md", only=["The sample's recorded answers"])
    program, serve, _, *options = example.code.splitlines()[0].replace("--port 8200", "").split()
    with (
        serving(programs / "python", Path(__file__).with_name("piper_server.py")) as piper,
        serving(programs / program, serve, WHISPER, *options, "--port") as whisper,
    ):
        yield {"piper": piper, "whisper": whisper}


def add_dataset(api, name, rows, **options):
    file = (f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    api.post("/datasets/import", data={"name": name, **options}, files={"file": file}).raise_for_status()


def run(api, **spec):
    started = api.post("/experiments", json=spec | {"concurrency": 1})
    assert started.is_success, started.text
    path = f"/experiments/{started.json()['id']}"
    eventually(lambda: api.get(path).json()["status"] == "completed", 180)
    cells = sorted(api.get(f"{path}/cells").json()["results"], key=lambda cell: cell["position"])
    assert [cell["error"] for cell in cells] == [None] * len(SENTENCES)
    return cells


def test_real_speech_is_transcribed_with_jiwers_error_rates(server, urls):
    with server.api("real-speech") as api:
        for name, url in urls.items():
            api.post("/providers", json={"name": name, "base_url": url}).raise_for_status()
        listener = {"provider": "whisper", "model": WHISPER}

        add_dataset(api, "sentences", [{"text": text} for text in SENTENCES])
        speaker = {"provider": "piper", "model": "ljspeech", "instructions": "{{text}}"}
        scorers = [{"check": "transcribed_back", **listener}]
        speech = run(api, type="tts", dataset="sentences", columns=[speaker], scorers=scorers)

        clips = [{"clip": cell["output"], "said": text} for cell, text in zip(speech, SENTENCES, strict=True)]
        add_dataset(api, "clips", clips, expected="said")
        scorers = [
            {"check": "word_error_rate"},
            {"check": "word_error_rate", "normalise": False, "name": "As written"},
            {"check": "character_error_rate", "normalise": False},
        ]
        transcripts = run(api, type="stt", dataset="clips", columns=[listener | {"audio": "clip"}], scorers=scorers)

    for said, spoken, cell in zip(SENTENCES, speech, transcripts, strict=True):
        heard, [back] = cell["output"], spoken["results"]
        rates = [jiwer.wer(CLEAN(said), CLEAN(heard)), jiwer.wer(said, heard), jiwer.cer(said, heard)]
        assert [result["score"] for result in cell["results"]] == pytest.approx([min(rate, 1) for rate in rates])
        assert back["score"] == pytest.approx(min(jiwer.wer(CLEAN(said), CLEAN(back["raw"])), 1))

    counts = [map(int, re.findall(r"\d+", cell["results"][0]["reason"])) for cell in transcripts]
    errors, words = map(sum, zip(*counts, strict=True))
    assert errors / words == jiwer.wer(CLEAN(SENTENCES), CLEAN([cell["output"] for cell in transcripts]))
    assert 0 < errors / words < 0.5  # it hears most words, and not the rare ones
