"""A proxy in front of the test's server, which can lose replies or be down."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


class Relay(ThreadingHTTPServer):
    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Forward)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.target = httpx.Client(base_url=target, trust_env=False, timeout=60)
        self.requests = []
        self.down = False
        self.status_when_down = 502
        self.loses_first_replies = False  # to each write, after the server has acted on it
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
        self.target.close()


class Forward(BaseHTTPRequestHandler):
    def forward(self):
        relay, request = self.server, (self.command, self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        relay.requests.append(request)
        if relay.down:
            self.send_error(relay.status_when_down)
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() != "host"}
        reply = relay.target.request(*request, content=body, headers=headers)
        if relay.loses_first_replies and self.command != "GET" and relay.requests.count(request) == 1:
            return
        self.send_response(reply.status_code)
        self.send_header("Content-Length", str(len(reply.content)))
        self.end_headers()
        self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass
