"""Plain REST from a thread for each requester and worker: what a blocking program does without the client."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import urllib3

from benchmarks.exchange import CAPABILITY, SPARE_WORKERS, WAIT_SECONDS, command, done, result_of, workers
from benchmarks.job import Lifecycle
from benchmarks.registry import Setup
from benchmarks.rig import BenchmarkError, Rig
from benchmarks.site import Database, start_site

# Short, because a thread cannot be cancelled, and the run ends only when each has come back.
CLAIM_SECONDS = 0.5

Post = Callable[[str, dict[str, Any]], Any]


def connect(url: str, key: str, threads: int) -> Post:
    # What requests is built on, without that library's own costs.
    pool = urllib3.connection_from_url(url, maxsize=threads, headers={"Authorization": f"Bearer {key}"}, retries=False)

    def post(path: str, body: dict[str, Any]) -> Any:
        response = pool.request("POST", f"/api/v1{path}", json=body)
        if response.status >= 300:
            raise BenchmarkError(f"POST {path} gave {response.status}: {response.data[:500]!r}")
        return response.json()

    return post


@asynccontextmanager
async def start(database: Database, rig: Rig, in_flight: int) -> AsyncIterator[Lifecycle]:
    site, count, running = await start_site(rig, database), in_flight + SPARE_WORKERS, True
    as_requester = connect(site.url, await site.enrol("requester"), count)
    as_worker = connect(site.url, await site.enrol("worker", [CAPABILITY]), count)

    def ask(request: str) -> str:
        return result_of(as_requester(f"/messages?wait={WAIT_SECONDS}", command(request)))

    def work() -> None:
        while running:
            for job in as_worker("/commitments/claim", {"wait": CLAIM_SECONDS})["results"]:
                as_worker("/messages", done(job))

    with ThreadPoolExecutor(2 * count) as threads:

        async def on_thread(call: Callable[..., Any], *args: Any) -> Any:
            return await asyncio.get_running_loop().run_in_executor(threads, call, *args)

        try:
            async with workers(in_flight, partial(on_thread, work)):
                yield lambda _, request: on_thread(ask, request)
        finally:
            running = False


SETUPS = {
    database.value: Setup(partial(start, database), database.missing, ("urllib3", "django", "uvicorn"))
    for database in Database
}
