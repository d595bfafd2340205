"""Fills the site that the environment names with a month of a busy fleet's work, sent through the real gate."""

import json
import os
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import django
import time_machine
from tqdm import tqdm

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")
django.setup()

from django.conf import settings  # noqa: E402

from commitments import gate  # noqa: E402
from messaging import agents, channels  # noqa: E402
from messaging.drafts import Draft  # noqa: E402
from messaging.parties import SYSTEM, Party  # noqa: E402
from messaging.vocabulary import MessageType as Type  # noqa: E402
from qhorus_site import startup  # noqa: E402

AGENTS, REQUESTERS, CAPABILITIES, CHANNELS = 1000, 100, 20, 10
MONTH = timedelta(days=30)
ACTIVE_SHARE = 0.1
BATCH = 500
TEXT = "Read the attached page of the claim, and list each item with its cost and date. " * 2
# None is an expiry.
ENDINGS = {Type.DONE: 90, Type.DECLINE: 3, Type.FAILURE: 4, None: 3}


class Fleet:
    def __init__(self) -> None:
        self.random = random.Random(1)
        self.keys = {"admin": agents.enrol(SYSTEM, "admin", admin=True)[1]}
        self.parties = [self._enrol(number) for number in range(AGENTS)]
        self.keys["idle"] = agents.enrol(SYSTEM, "idle")[1]
        self.channels = [channels.create(SYSTEM, f"team-{n}", {}).name for n in range(CHANNELS)]
        channels.create(SYSTEM, "private", {"private": True})

    def _enrol(self, number: int) -> Party:
        tags = [] if number < REQUESTERS else [f"skill-{number % CAPABILITIES}"]
        agent, self.keys[f"agent-{number}"] = agents.enrol(SYSTEM, f"agent-{number}", tags)
        return agent.party()

    def worker(self) -> Party:
        return self.parties[self.random.randrange(REQUESTERS, AGENTS)]

    def request(self, count: int, deadline: timedelta) -> list[tuple[int, Party]]:
        """Returns each new commitment with the worker that will have it."""
        workers, sends = [self.worker() for _ in range(count)], []
        for worker in workers:
            fields = {"target": self.random.choice(worker.targets), "channel": self.random.choice(self.channels)}
            draft = Draft.of(Type.COMMAND, TEXT, deadline=deadline, **fields)
            sends.append(gate.Send(self.parties[self.random.randrange(REQUESTERS)], draft))
        return [(sent.message.id, worker) for sent, worker in zip(send(sends), workers, strict=True)]

    def hand_on(self, jobs: list[tuple[int, Party]]) -> list[tuple[int, Party]]:
        takers = [self.worker() for _ in jobs]
        pairs = zip(jobs, takers, strict=True)
        sends = [gate.Send(by, Draft.of(Type.HANDOFF, commitment_id=id, target=to.name)) for (id, by), to in pairs]
        return [(sent.message.id, taker) for sent, taker in zip(send(sends), takers, strict=True)]

    def acknowledge(self, jobs: list[tuple[int, Party]]) -> None:
        send([gate.Send(worker, Draft.of(Type.STATUS, commitment_id=id)) for id, worker in jobs])

    def end(self, jobs: list[tuple[int, Party]]) -> list[int]:
        """Returns those that are left to expire."""
        endings = list(zip(jobs, self.random.choices(list(ENDINGS), list(ENDINGS.values()), k=len(jobs)), strict=True))
        send([gate.Send(by, Draft.of(kind, TEXT, commitment_id=id)) for (id, by), kind in endings if kind])
        return [id for (id, _), kind in endings if kind is None]

    def report(self, count: int) -> None:
        def event() -> Draft:
            figure = self.random.randrange
            reading = {"tool_name": f"tool-{figure(12)}", "duration_ms": figure(5000), "token_count": figure(9000)}
            return Draft.of(Type.EVENT, telemetry={**reading, "context_window_pct": figure(820) / 10})

        send([gate.Send(self.worker(), event()) for _ in range(count)])


def send(orders: list[Any]) -> list[Any]:
    results = gate.dispatch(orders)
    for result in results:
        if isinstance(result, Exception):
            raise result
    return results


def fill(commitments: int) -> None:
    rounds = max(1, commitments // BATCH)
    step = MONTH / rounds
    with time_machine.travel(datetime.now(UTC) - MONTH) as clock:
        fleet = Fleet()
        for number in tqdm(range(rounds), "History", disable=None):
            stays_active = number >= rounds * (1 - ACTIVE_SHARE)
            handed = BATCH // 20
            jobs = fleet.request(BATCH - handed, timedelta(days=360) if stays_active else step / 2)
            jobs[:handed] = fleet.hand_on(jobs[:handed])
            fleet.acknowledge(jobs[: len(jobs) // 4])
            fleet.report(BATCH // 10)
            clock.shift(step / 4)
            overdue = [] if stays_active else fleet.end(jobs)
            clock.shift(step * 3 / 4)
            send([gate.Expire(overdue)])
    Path(settings.QHORUS_DATA_DIR, "keys.json").write_text(json.dumps(fleet.keys))


if __name__ == "__main__":
    with startup.migrated():
        fill(int(sys.argv[1]))
