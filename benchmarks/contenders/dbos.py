"""DBOS on PostgreSQL: a queued workflow with no steps, run by another process. No API server or authentication."""

import asyncio
import os
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from dbos import DBOS, DBOSClient, WorkflowHandleAsync

from benchmarks import postgres
from benchmarks.job import Lifecycle, answer
from benchmarks.registry import Setup
from benchmarks.rig import Rig

NAME = "bench"
POLL_SECONDS = 0.001  # for the queue and for results; at the default of 1 s we would only time the polling
CLIENT_CONNECTIONS = 20


def serve(database_url: str, ready: Path) -> None:
    DBOS(config={"name": NAME, "system_database_url": database_url, "enable_otlp": False, "log_level": "WARNING"})
    DBOS.workflow(name="answer")(answer)
    DBOS.launch()
    DBOS.register_queue(NAME, polling_interval_sec=POLL_SECONDS)
    ready.touch()
    signal.pause()


@asynccontextmanager
async def start(rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    url = postgres.scratch_database(rig)
    ready = rig.directory / "ready"
    rig.spawn_module("worker", __name__, BENCH_STORE=url, BENCH_READY=str(ready))
    await rig.wait_until(lambda: asyncio.to_thread(ready.exists), "the worker to create its tables")
    client = DBOSClient(system_database_url=url, system_database_pool_size=CLIENT_CONNECTIONS, application_name=NAME)
    rig.callback(client.destroy)

    async def lifecycle(_: int, request: str) -> str:
        handle: WorkflowHandleAsync[str]
        handle = await client.enqueue_async({"workflow_name": "answer", "queue_name": NAME}, request)
        return await handle.get_result(polling_interval_sec=POLL_SECONDS)

    yield lifecycle


SETUPS = {"postgres": Setup(start, postgres.missing, ("dbos", "sqlalchemy", "psycopg"))}

if __name__ == "__main__":
    serve(os.environ["BENCH_STORE"], Path(os.environ["BENCH_READY"]))
