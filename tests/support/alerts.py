"""Watchdogs as tests use them, and a receiver for what they send out."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from messaging import pulses
from messaging.ledger import writing
from messaging.live import upkeep
from messaging.models import Pulse
from telemetry.delivery import couriers
from telemetry.watchdogs.sweeps import sweep
from tests.support.scenes import listed
from tests.support.site import ok


class Operator:
    """An admin agent that looks after the watchdogs, on a site whose clock it can move."""

    def __init__(self, agent, clock, server):
        self.agent, self.clock, self.server = agent, clock, server

    def watchdog(self, condition):
        return next(w for w in listed(self.agent, "/watchdogs") if w["condition"] == condition)

    def create(self, condition, **settings):
        return ok(self.agent.post("/watchdogs", condition=condition, **settings), 201)

    def change(self, condition, **settings):
        return ok(self.agent.patch(f"/watchdogs/{self.watchdog(condition)['id']}", **settings))

    def send_all_to(self, *destinations):
        for watchdog in listed(self.agent, "/watchdogs"):
            ok(self.agent.patch(f"/watchdogs/{watchdog['id']}", destinations=destinations))

    def wait(self, **length):
        """Time passes with the server up all along, and then beat sweeps."""
        self.server.portal.call(upkeep.save_presence)
        with writing():
            self.clock(**length)
            now = datetime.now(UTC)
            Pulse(pulses.SERVER, at=now, since=now - timedelta(days=1)).save()
        sweep()

    def alerts(self, condition=None, **filters):
        """Sweeps, and gives the alerts oldest first."""
        self.wait()
        return listed(self.agent, "/alerts", condition=condition, **filters)[::-1]

    def firing(self, condition=None):
        return [(a["condition"], a["subject"]) for a in self.alerts(condition, state="firing,acknowledged")]

    def subjects(self, condition):
        return [subject for _, subject in self.firing(condition)]

    def heard(self, agent=None):
        """Sweeps, and gives the announcements in an inbox."""
        self.wait()
        told = [m["data"] for m in (agent or self.agent).inbox() if m["notice"] == "alert"]
        return [(alert["condition"], alert["subject"], alert["state"]) for alert in told]

    def deliveries(self):
        return [delivery for alert in listed(self.agent, "/alerts")[::-1] for delivery in alert["deliveries"]]


def report(agent, pct, **fields):
    agent.send("EVENT", telemetry={"context_window_pct": pct}, **fields)


def deliver():
    for thread in couriers.send_out():
        thread.join(60)


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """On loopback. It answers with `status`, unless `answer` is given a function of the request's handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.received, self.status, self.answer, self.closing = [], 200, None, threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A sender that hangs up is expected."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append(Received(self.path, dict(self.headers), body))
        if answer := self.server.answer:
            answer(self)
        else:
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *_):
        pass
