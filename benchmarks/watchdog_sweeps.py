"""Times sweeps of all eleven conditions on the large site that the environment names, for `benchmarks.sweeps`."""

import json
import os
import random
import time

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "qhorus_site.settings")
django.setup()

from benchmarks.history import AGENTS, REQUESTERS, TEXT, send  # noqa: E402
from commitments import gate  # noqa: E402
from messaging.drafts import Draft  # noqa: E402
from messaging.parties import SYSTEM  # noqa: E402
from messaging.sight import Sight  # noqa: E402
from messaging.vocabulary import MessageType as Type  # noqa: E402
from telemetry.models import Alert, Watchdog  # noqa: E402
from telemetry.watchdogs import acts, sweeps  # noqa: E402

ROUNDS = 15
# Between two sweeps. Each job is a request, a STATUS, a context reading and a DONE.
JOBS, FAN_OUT = 250, 10


def work(chance: random.Random, round: int) -> None:
    """Half of the jobs are in fan-outs, whose text the watchdog for loops has to read."""
    directory = Sight.of().directory
    workers = [directory.agent(f"agent-{chance.randrange(REQUESTERS, AGENTS)}").party() for _ in range(JOBS)]
    requests = []
    for number, worker in enumerate(workers):
        group = number // FAN_OUT
        conversation = f"{round}-{group}" if group % 2 else None
        draft = Draft.of(Type.COMMAND, f"{TEXT}{number}", target=worker.name, correlation_id=conversation)
        requests.append(gate.Send(directory.agent(f"agent-{group}").party(), draft))
    jobs = [(worker, sent.message.id) for worker, sent in zip(workers, send(requests), strict=True)]
    for kind in (Type.STATUS, Type.EVENT, Type.DONE):
        reading = {"context_window_pct": chance.randrange(80)} if kind == Type.EVENT else None
        send([gate.Send(worker, Draft.of(kind, telemetry=reading, commitment_id=id)) for worker, id in jobs])


def sweep_ms() -> float:
    began = time.perf_counter()
    sweeps.sweep()
    return (time.perf_counter() - began) * 1000


if __name__ == "__main__":
    acts.create(SYSTEM, {"condition": "CHANNEL_IDLE"})
    for watchdog in Watchdog.objects.all():
        acts.change(SYSTEM, watchdog.pk, {"destinations": ["agent:admin"]})
    first, alerts = sweep_ms(), Alert.objects.count()
    quiet, busy, chance = [sweep_ms() for _ in range(ROUNDS)], [], random.Random(1)
    for number in range(ROUNDS):
        work(chance, number)
        busy.append(sweep_ms())
    assert not Watchdog.objects.exclude(error=None), "A watchdog could not be evaluated."
    print(json.dumps({"first": first, "alerts": alerts, "quiet": quiet, "busy": busy, "messages": 4 * JOBS}))
