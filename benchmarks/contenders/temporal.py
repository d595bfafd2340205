"""Temporal's dev server on SQLite: a standalone activity. No authentication, and not its production set-up."""

import os
import shutil
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

import uvloop
from temporalio import activity
from temporalio.client import Client
from temporalio.worker import Worker

from benchmarks.job import Lifecycle, answer
from benchmarks.registry import Setup
from benchmarks.rig import HOST, Rig, free_port

PROGRAM = os.environ.get("TEMPORAL_BIN", "temporal")
QUEUE = "bench"
DYNAMIC_CONFIG = (
    "frontend.enableServerVersionCheck=false",
    # Standalone activities need these two.
    "activity.enableStandalone=true",
    "history.enableChasm=true",
    # The dev server has one shard, which the default rate holds back.
    "history.transferProcessorMaxPollRPS=10000",
    "matching.numTaskqueueReadPartitions=1",
    "matching.numTaskqueueWritePartitions=1",
    "system.enableActivityEagerExecution=true",
)


@activity.defn
async def work(request: str) -> str:
    activity.heartbeat("working")
    return answer(request)


async def serve(address: str) -> None:
    await Worker(await Client.connect(address), task_queue=QUEUE, activities=[work]).run()


@asynccontextmanager
async def start(rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    port = free_port()
    command = [PROGRAM, "server", "start-dev", "--headless", "--disable-config-file", "--disable-config-env"]
    command += [f"--ip={HOST}", f"--port={port}", f"--db-filename={rig.directory / 'temporal.db'}"]
    command += ["--sqlite-pragma=journal_mode=WAL", "--sqlite-pragma=synchronous=FULL"]
    command += [f"--dynamic-config-value={value}" for value in DYNAMIC_CONFIG]
    rig.spawn("server", command, TEMPORAL_VERSION_CHECK_DISABLED="1")
    await rig.wait_for_port(port)
    address = f"{HOST}:{port}"
    client = await Client.connect(address)
    rig.spawn_module("worker", __name__, BENCH_STORE=address)

    async def lifecycle(_: int, request: str) -> str:
        handle = await client.start_activity(
            work,
            request,
            id=str(uuid.uuid4()),
            task_queue=QUEUE,
            start_to_close_timeout=timedelta(seconds=30),
            heartbeat_timeout=timedelta(seconds=10),
        )
        return await handle.result()

    yield lifecycle


def missing() -> str | None:
    if shutil.which(PROGRAM):
        return None
    return (
        "needs Temporal's CLI (server 1.31 or later) on PATH or in TEMPORAL_BIN: "
        "`conda install -c conda-forge temporalio-cli` or `brew install temporal`"
    )


SETUPS = {"sqlite": Setup(start, missing, ("temporalio",), ((PROGRAM, "--version"),))}

if __name__ == "__main__":
    uvloop.run(serve(os.environ["BENCH_STORE"]))
