"""Qhorus over plain REST: a COMMAND that waits, a claim and a DONE. The workers' CPU time counts as the driver's."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

import aiohttp

from benchmarks.exchange import CAPABILITY, WAIT_SECONDS, command, done, result_of, workers
from benchmarks.job import Lifecycle
from benchmarks.json_http import post
from benchmarks.registry import Setup
from benchmarks.rig import Rig
from benchmarks.site import Database, connect_as, start_site


async def work(http: aiohttp.ClientSession, api: str) -> None:
    while True:
        claims = await post(http, f"{api}/commitments/claim", {"wait": WAIT_SECONDS})
        for job in claims["results"]:
            await post(http, f"{api}/messages", done(job))


@asynccontextmanager
async def start(database: Database, rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    site = await start_site(rig, database)
    api = f"{site.url}/api/v1"
    async with (
        connect_as(await site.enrol("requester")) as requester,
        connect_as(await site.enrol("worker", [CAPABILITY])) as worker,
        workers(in_flight, lambda: work(worker, api)),
    ):

        async def lifecycle(_: int, request: str) -> str:
            return result_of(await post(requester, f"{api}/messages?wait={WAIT_SECONDS}", command(request)))

        yield lifecycle


SETUPS = {
    database.value: Setup(partial(start, database), database.missing, ("django", "djangorestframework", "uvicorn"))
    for database in Database
}
