"""Qhorus through its Python client, with its keys, leases and retries. The worker's CPU time counts as the driver's."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from benchmarks.exchange import CAPABILITY, SPARE_WORKERS
from benchmarks.job import Lifecycle, answer
from benchmarks.registry import Setup
from benchmarks.rig import Rig
from benchmarks.site import Database, start_site
from qhorus_client import AsyncJob, AsyncQhorus


async def do(job: AsyncJob) -> str:
    return answer(job.content)


@asynccontextmanager
async def start(database: Database, rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    site = await start_site(rig, database)
    async with (
        AsyncQhorus(site.url, await site.enrol("requester")) as requester,
        AsyncQhorus(site.url, await site.enrol("worker", [CAPABILITY])) as worker,
        asyncio.TaskGroup() as group,  # so that the worker's error fails the measurement at once
    ):

        async def lifecycle(_: int, request: str) -> str:
            outcome = await requester.command(f"capability:{CAPABILITY}", request).wait()
            return outcome.raise_for_status().content or ""

        group.create_task(worker.work(do, concurrency=in_flight + SPARE_WORKERS))
        yield lifecycle
        worker.stop()


SETUPS = {
    database.value: Setup(partial(start, database), database.missing, ("qhorus-client", "aiohttp", "django", "uvicorn"))
    for database in Database
}
