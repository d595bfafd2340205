"""Qhorus through the client's blocking face, with a thread for each requester and each job, as Celery's client has."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial

from benchmarks.exchange import CAPABILITY, SPARE_WORKERS
from benchmarks.job import Lifecycle, answer
from benchmarks.registry import Setup
from benchmarks.rig import Rig
from benchmarks.site import Database, start_site
from qhorus_client import Qhorus


@asynccontextmanager
async def start(database: Database, rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    site = await start_site(rig, database)
    with (
        ThreadPoolExecutor(in_flight + 1) as threads,
        Qhorus(site.url, await site.enrol("requester")) as requester,
        Qhorus(site.url, await site.enrol("worker", [CAPABILITY])) as worker,
    ):
        on_thread = partial(asyncio.get_running_loop().run_in_executor, threads)

        def ask(request: str) -> str:
            return requester.command(f"capability:{CAPABILITY}", request).wait().raise_for_status().content or ""

        working = on_thread(
            partial(worker.work, lambda job: answer(job.content), concurrency=in_flight + SPARE_WORKERS)
        )
        yield lambda _, request: on_thread(ask, request)
        worker.stop()
        await working


SETUPS = {
    database.value: Setup(partial(start, database), database.missing, ("qhorus-client", "django", "uvicorn"))
    for database in Database
}
