"""Agents that keep a site busy, retry as the API tells them to, and write down all that they are told."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import httpx

from tests.faults.cluster import enrol

REQUESTERS, WORKERS = 4, 4


@dataclass
class Journal:
    # Every message that was acknowledged, as (id, content). No two have the same content.
    sent: list = field(default_factory=list)
    claimed: list = field(default_factory=list)
    # Each request, with what its waiter was told.
    outcomes: list = field(default_factory=list)
    # Answers that were neither a success nor "try later".
    errors: list = field(default_factory=list)


class Abandoned(Exception):
    pass


class Fleet:
    def __init__(self, root, urls):
        self.journal, self.urls = Journal(), urls
        self._requesters = [enrol(root, f"requester{n}") for n in range(REQUESTERS)]
        self._workers = [enrol(root, f"worker{n}", "work") for n in range(WORKERS)]
        enrol(root, "idler")
        self._numbers, self._random = itertools.count(), random.Random(1)
        self._winding_down, self._stopped = threading.Event(), threading.Event()

    def __enter__(self):
        # Shorter than a freeze, so that callers give up on a call which may yet be carried out.
        self._http = httpx.Client(timeout=3, trust_env=False, verify=False)
        self._threads = ThreadPoolExecutor(REQUESTERS + WORKERS)
        self._requesting = [self._threads.submit(self._request, agent) for agent in self._requesters]
        self._working = [self._threads.submit(self._work, agent) for agent in self._workers]
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._threads.shutdown()
        self._http.close()
        for future in self._requesting + self._working:
            if not isinstance(future.exception(), Abandoned):
                future.result()

    def finish(self):
        """Returns once every requester has had its last outcome."""
        self._winding_down.set()
        for future in self._requesting:
            future.result(timeout=90)

    def _request(self, agent):
        while not self._winding_down.is_set():
            number = next(self._numbers)
            if number % 10 == 0:
                # Nobody answers this or waits for it, so only beat can end it.
                self._send(agent, "COMMAND", f"ignored {number}", target="idler", deadline=1)
                continue
            request = f"job {number}"
            # Some deadlines race the reply.
            job = self._send(
                agent, "COMMAND", request, target="capability:work", deadline=0.03 if number % 7 == 0 else None
            )
            query = {"commitment_id": job["commitment"]["id"], "wait": 2}
            while (outcome := self._call(agent, "GET", "/waits/reply", params=query))["status"] == "pending":
                pass
            self.journal.outcomes.append((request, outcome))

    def _work(self, agent):
        while True:
            claim = {"wait": 2, "lease": 4, "idempotency_key": f"claim {next(self._numbers)}"}
            for job in self._call(agent, "POST", "/commitments/claim", json=claim)["results"]:
                id, request = job["commitment"]["id"], job["request"]["content"]
                self.journal.claimed.append(id)
                type = ("DONE", "DONE", "DONE", "FAILURE", "HANDOFF")[id % 5]
                target = "capability:work" if type == "HANDOFF" else None
                self._send(agent, type, f"{request}: {type} on {id}", commitment_id=id, target=target)

    def _send(self, agent, type, content, **fields):
        body = {"type": type, "content": content, "idempotency_key": content, **fields}
        sent = self._call(agent, "POST", "/messages", json=body)
        self.journal.sent.append((sent["message"]["id"], content))
        return sent

    def _call(self, agent, method, path, **options):
        """Tries one server or the other, as a load balancer would, until the call succeeds."""
        headers = {"Authorization": f"Bearer {agent.key}"}
        while not self._stopped.is_set():
            try:
                url = self._random.choice(self.urls)
                response = self._http.request(method, f"{url}/api/v1{path}", headers=headers, **options)
            except httpx.TransportError:
                pass
            else:
                if response.is_success:
                    return response.json()
                if response.status_code != 503 or "Retry-After" not in response.headers:
                    self.journal.errors.append(f"{method} {path}: {response.text}")
            time.sleep(0.05)
        raise Abandoned
