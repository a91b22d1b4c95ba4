"""OpenAI's speech endpoint in front of a piper voice. It runs in an environment of its own, on the port given."""

import io
import json
import sys
import wave
from http.server import BaseHTTPRequestHandler, HTTPServer

from huggingface_hub import hf_hub_download
from piper import PiperVoice

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
voice = PiperVoice.load(*(hf_hub_download("rhasspy/piper-voices", name) for name in (VOICE, f"{VOICE}.json")))


class Speaker(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        audio = io.BytesIO()
        with wave.open(audio, "wb") as file:
            voice.synthesize_wav(request["input"], file)
        self.send_response(200)
        self.send_header("Content-Type", "audio/wav")
        self.end_headers()
        self.wfile.write(audio.getvalue())


HTTPServer(("127.0.0.1", int(sys.argv[1])), Speaker).serve_forever()
