"""Celery on a Redis that flushes every write. No API server, authentication or history."""

import asyncio
import os
import shutil
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import redis  # noqa: F401  (Celery loads it late; imported here, its absence is reported as "not run")
from celery import Celery

from benchmarks.job import Lifecycle, answer
from benchmarks.registry import Setup
from benchmarks.rig import HOST, Rig, free_port

WORKER = (
    "worker --pool prefork --concurrency 2 --loglevel WARNING --without-gossip --without-mingle --without-heartbeat"
)


def build_app(url: str) -> Celery:
    app = Celery("bench", broker=url, backend=url)
    app.conf.update(
        # These two make it the same job: marked as started, and not lost with its worker.
        task_track_started=True,
        task_acks_late=True,
        broker_pool_limit=32,
        worker_prefetch_multiplier=16,
        worker_enable_remote_control=False,
    )
    app.task(name="answer")(answer)
    return app


@asynccontextmanager
async def start(rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    port = free_port()
    durable = ["--dir", str(rig.directory), "--appendonly", "yes", "--appendfsync", "always"]
    rig.spawn("database", ["redis-server", "--bind", HOST, "--port", str(port), *durable])
    await rig.wait_for_port(port)
    url = f"redis://{HOST}:{port}/0"
    rig.spawn_module("worker", __name__, BENCH_STORE=url)
    task = build_app(url).tasks["answer"]

    def call(request: str) -> str:
        return str(task.delay(request).get(timeout=15))

    # The client only blocks, so each requester needs a thread.
    with ThreadPoolExecutor(in_flight) as threads:
        yield lambda _, request: asyncio.get_running_loop().run_in_executor(threads, call, request)


def missing() -> str | None:
    if shutil.which("redis-server"):
        return None
    return "needs redis-server on PATH: `apt install redis-server` or `brew install redis`"


SETUPS = {"redis": Setup(start, missing, ("celery", "redis"), (("redis-server", "--version"),))}

if __name__ == "__main__":
    build_app(os.environ["BENCH_STORE"]).worker_main(WORKER.split())
