"""What the contenders that call Qhorus with a bare HTTP client share."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any

from benchmarks.job import answer
from benchmarks.rig import BenchmarkError

CAPABILITY = "bench"
WAIT_SECONDS = 25
# As each peer's worker has a free slot or poller, so that a job need not wait for the last one's worker to come back.
SPARE_WORKERS = 1


def command(request: str) -> dict[str, str]:
    return {"type": "COMMAND", "target": f"capability:{CAPABILITY}", "content": request}


def done(job: dict[str, Any]) -> dict[str, Any]:
    return {"type": "DONE", "commitment_id": job["commitment"]["id"], "content": answer(job["request"]["content"])}


def result_of(sent: dict[str, Any]) -> str:
    if sent["outcome"]["status"] != "fulfilled":
        raise BenchmarkError(f"the request was not fulfilled: {sent['outcome']}")
    return str(sent["outcome"]["reply"]["content"])


@asynccontextmanager
async def workers(in_flight: int, work: Callable[[], Coroutine[Any, Any, None]]) -> AsyncIterator[None]:
    """A worker's error fails the measurement at once."""
    async with asyncio.TaskGroup() as group:
        loops = [group.create_task(work()) for _ in range(in_flight + SPARE_WORKERS)]
        yield
        for loop in loops:
            loop.cancel()
