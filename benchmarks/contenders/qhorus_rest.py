"""Qhorus over plain REST: a COMMAND that waits, a claim and a DONE. The workers' CPU time counts as the driver's."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import aiohttp

from benchmarks.job import Lifecycle, answer
from benchmarks.json_http import post
from benchmarks.registry import Setup
from benchmarks.rig import BenchmarkError, Rig
from benchmarks.site import Database, connect_as, start_site

CAPABILITY = "bench"
WAIT_SECONDS = 25
# As each peer's worker has a free slot or poller, so that a job need not wait for the last one's worker to come back.
SPARE_WORKERS = 1


async def work(http: aiohttp.ClientSession, api: str) -> None:
    while True:
        claims = await post(http, f"{api}/commitments/claim", {"wait": WAIT_SECONDS})
        for claim in claims["results"]:
            result = answer(claim["request"]["content"])
            done = {"type": "DONE", "commitment_id": claim["commitment"]["id"], "content": result}
            await post(http, f"{api}/messages", done)


@asynccontextmanager
async def start(database: Database, rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    site = await start_site(rig, database)
    api = f"{site.url}/api/v1"
    async with (
        connect_as(await site.enrol("requester")) as requester,
        connect_as(await site.enrol("worker", [CAPABILITY])) as worker,
        asyncio.TaskGroup() as group,  # so that a worker's error fails the measurement at once
    ):

        async def lifecycle(_: int, request: str) -> str:
            command = {"type": "COMMAND", "target": f"capability:{CAPABILITY}", "content": request}
            outcome = (await post(requester, f"{api}/messages?wait={WAIT_SECONDS}", command))["outcome"]
            if outcome["status"] != "fulfilled":
                raise BenchmarkError(f"the request was not fulfilled: {outcome}")
            return str(outcome["reply"]["content"])

        loops = [group.create_task(work(worker, api)) for _ in range(in_flight + SPARE_WORKERS)]
        yield lifecycle
        for loop in loops:
            loop.cancel()


SETUPS = {
    database.value: Setup(partial(start, database), database.missing, ("django", "djangorestframework", "uvicorn"))
    for database in Database
}
