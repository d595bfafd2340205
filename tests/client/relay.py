"""A proxy in front of the test's site, which records calls and can spoil them."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

LOSE_ANSWER = "lose the answer"
HOLD_ANSWER = "hold the answer"
NEVER_ARRIVE = "hold the call"


class Relay(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, site):
        super().__init__(("127.0.0.1", 0), Handler)
        self.site, self.url = site, f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        # By path, what happens to its next calls: one of the three above, or a status to answer with.
        self.faults = {}
        self.holding, self.ended = threading.Event(), threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.ended.set()
        self.shutdown()
        self.server_close()

    def bodies(self, path):
        return [body for called, body in self.calls if called == path]


class Handler(BaseHTTPRequestHandler):
    def relay(self):
        relay, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.removeprefix("/api/v1").partition("?")[0]
        if path == "/socket":
            return self.answer(400, b"This proxy passes on no WebSocket")
        relay.calls.append((path, json.loads(body or "null")))
        fault = relay.faults[path].pop(0) if relay.faults.get(path) else None
        if isinstance(fault, int):
            return self.answer(fault, b"<html>Not Qhorus</html>")
        if fault == NEVER_ARRIVE:
            relay.holding.set()
            return relay.ended.wait()
        # Either end may have gone by the time that a long poll is over.
        with suppress(httpx.HTTPError, OSError, RuntimeError):
            headers = {"Authorization": self.headers["Authorization"]}
            response = relay.site.http.request(self.command, self.path, content=body, headers=headers)
            if fault == HOLD_ANSWER:
                relay.holding.set()
                relay.ended.wait()
            elif fault is None:
                self.answer(response.status_code, response.content)

    do_GET = do_POST = do_PUT = relay

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
