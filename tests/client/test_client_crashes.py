"""Real processes, killed."""

import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from qhorus_client import Qhorus
from tests.support.processes import kill
from tests.support.site import Agent, eventually, ok

# Writes a line as each job starts, so that a test knows when it holds some.
WORKER = """
import os, signal, sys, time
from qhorus_client import Qhorus

def do(job):
    os.write(1, f"started {job.content}\\n".encode())
    time.sleep(float(sys.argv[1]))
    return job.content[::-1]

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell starts a background job with it ignored
with Qhorus() as q:
    q.work(do, concurrency=int(sys.argv[2]), lease=float(sys.argv[3]))
"""


def start_worker(deployment, url, key, seconds, concurrency, lease):
    command = [sys.executable, "-c", WORKER, str(seconds), str(concurrency), str(lease)]
    return deployment.spawn(command, QHORUS_URL=url, QHORUS_API_KEY=key)


def started(log):
    return [line.removeprefix("started ") for line in log.read_text().splitlines() if line.startswith("started ")]


def enrol(served, *names):
    """Those whose name starts with "worker" can do OCR."""
    root = served.enrol("root", admin=True)
    bodies = [{"name": name, "capabilities": ["ocr"] * name.startswith("worker")} for name in names]
    return [Agent(served, body["name"], ok(root.post("/agents", **body))["key"]) for body in bodies]


def test_a_thousand_jobs_each_end_once_while_workers_are_killed(deployment):
    served, dice = deployment.serve(), random.Random(5)
    agents = enrol(served, *[f"requester-{n}" for n in range(4)], *[f"worker-{n}" for n in range(3)])
    requesters, keys = agents[:4], [agent.key for agent in agents[4:]]

    def request(agent):
        texts = [f"{agent.name} page {n}" for n in range(250)]
        with Qhorus(served.url, agent.key) as q:
            return texts, q.wait_all(q.fan_out("capability:ocr", texts, max_attempts=20), 200)

    def start(n):
        return start_worker(deployment, served.url, keys[n], seconds=0.1, concurrency=8, lease=1)

    with ThreadPoolExecutor() as threads:
        results = threads.map(request, requesters)
        eventually(lambda: ok(requesters[0].get("/me"))["owed"], 100)
        workers = [start(n) for n in range(3)]
        for _ in range(6):
            process, log = workers[n := dice.randrange(3)]
            # Once it is at work, unless the others have left it none.
            eventually(lambda log=log: started(log) or not ok(requesters[0].get("/me"))["owed"], 100)
            time.sleep(dice.uniform(0, 0.2))
            kill(process)
            workers[n] = start(n)
        results = list(results)

    for agent, (texts, outcomes) in zip(requesters, results, strict=True):
        assert [(o.status, o.commitment.requester, o.content) for o in outcomes] == [
            ("fulfilled", agent.name, text[::-1]) for text in texts
        ]
    assert any(outcome.commitment.attempt > 1 for _, outcomes in results for outcome in outcomes)
    with Qhorus(served.url, requesters[0].key) as q:
        messages = list(q.messages())
    ends = Counter(m.chain_id for m in messages if m.type in ("DONE", "FAILURE") and not m.advisories)
    assert ends == Counter(m.id for m in messages if m.type == "COMMAND")
    assert len(ends) == 1000


def test_a_killed_server_loses_and_doubles_nothing(deployment):
    served = deployment.serve()
    planner, worker = enrol(served, "planner", "worker")
    _, log = start_worker(deployment, served.url, worker.key, seconds=0.02, concurrency=8, lease=60)
    texts = [f"page {n}" for n in range(300)]

    with Qhorus(served.url, planner.key, retry_for=120) as q, ThreadPoolExecutor(16) as threads:
        results = threads.map(lambda text: q.command("worker", text).wait(200).content, texts)
        eventually(lambda: len(started(log)) >= 30, 60)
        served.kill()
        deployment.serve(port=served.port)

        assert list(results) == [text[::-1] for text in texts]
        assert Counter(m.notice or m.type for m in q.messages()) == {"COMMAND": 300, "claimed": 300, "DONE": 300}
    assert sorted(started(log)) == sorted(texts)
    assert "Retrying" in log.read_text()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_a_worker_finish_what_it_holds(deployment, site, q, engineer, number):
    held = q.fan_out("engineer", ["ab", "cd"])
    process, log = start_worker(deployment, site.url, engineer.key, seconds=0.5, concurrency=2, lease=60)
    eventually(lambda: len(started(log)) == 2, 60)
    process.send_signal(number)

    assert process.wait(60) == 0, log.read_text()
    assert [outcome.content for outcome in q.wait_all(held, 0)] == ["ba", "dc"]


def test_a_second_interrupt_ends_the_process_and_abandons_its_job(deployment, site, q, engineer):
    request = q.command("engineer", "ab")
    process, log = start_worker(deployment, site.url, engineer.key, seconds=600, concurrency=1, lease=60)
    eventually(lambda: started(log), 60)
    process.send_signal(signal.SIGINT)
    eventually(lambda: "Ctrl-C again" in log.read_text())
    process.send_signal(signal.SIGINT)

    assert process.wait(60) == -signal.SIGINT
    assert request.wait(0).commitment.state == "ACKNOWLEDGED"
