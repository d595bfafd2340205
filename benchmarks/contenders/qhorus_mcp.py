"""Qhorus over MCP: the REST contender's three calls as tools, sent by the HTTP client that every contender uses."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import aiohttp

from benchmarks import json_http
from benchmarks.exchange import CAPABILITY, WAIT_SECONDS, command, result_of, workers
from benchmarks.job import Lifecycle, answer
from benchmarks.registry import Setup
from benchmarks.rig import BenchmarkError, Rig
from benchmarks.site import Database, start_site


def connect_as(key: str) -> aiohttp.ClientSession:
    accept = "application/json, text/event-stream"
    return json_http.connect({"Authorization": f"Bearer {key}", "Accept": accept, "MCP-Protocol-Version": "2025-11-25"})


async def call(http: aiohttp.ClientSession, url: str, tool: str, **arguments: Any) -> Any:
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    match await json_http.post(http, url, request):
        case {"result": {"isError": False, "structuredContent": result}}:
            return result
        case other:
            raise BenchmarkError(f"{tool} failed: {other}")


async def work(http: aiohttp.ClientSession, url: str) -> None:
    while True:
        for job in (await call(http, url, "claim_work", wait=WAIT_SECONDS))["results"]:
            result = answer(job["request"]["content"])
            await call(http, url, "send_message", type="DONE", commitment_id=job["commitment"]["id"], content=result)


@asynccontextmanager
async def start(database: Database, rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    site = await start_site(rig, database)
    url = f"{site.url}/mcp"
    async with (
        connect_as(await site.enrol("requester")) as requester,
        connect_as(await site.enrol("worker", [CAPABILITY])) as worker,
        workers(in_flight, lambda: work(worker, url)),
    ):

        async def lifecycle(_: int, request: str) -> str:
            return result_of(await call(requester, url, "send_message", wait=WAIT_SECONDS, **command(request)))

        yield lifecycle


SETUPS = {
    database.value: Setup(partial(start, database), database.missing, ("django", "mcp", "uvicorn"))
    for database in Database
}
