"""How long a waiter takes to hear of a message that was sent to its own server, and to another.

    python -m benchmarks.wakeups

The clock runs from just before the send to the waiter's having its whole answer, so it includes the commit.
"""

import argparse
import asyncio
import random
import statistics
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

import aiohttp
import uvloop

from benchmarks import json_http
from benchmarks.rig import BenchmarkError, Rig
from benchmarks.site import Database, Site, connect_as, create_admin, empty_site, serve

WARM_UP = 20
# Time for the waiter to park. It varies so that the sends do not fall in step with any poll.
PAUSE_SECONDS = (0.02, 0.04)


@dataclass(frozen=True)
class Caller:
    http: aiohttp.ClientSession
    url: str

    async def post(self, path: str, **body: Any) -> Any:
        return await json_http.post(self.http, f"{self.url}/api/v1{path}", body)


async def timed(waiting: Awaitable[Any], send: Callable[[], Awaitable[Any]]) -> tuple[float, Any]:
    waiter = asyncio.ensure_future(waiting)
    await asyncio.sleep(random.uniform(*PAUSE_SECONDS))
    if waiter.done():
        raise BenchmarkError(f"a wait ended before anything was sent: {waiter.result()}")
    began = time.perf_counter()
    sending = asyncio.ensure_future(send())
    answer = await waiter
    took = time.perf_counter() - began
    await sending
    [result] = answer["results"]
    return took * 1000, result


async def one_job(requester: Caller, worker: Caller, text: str) -> dict[str, float]:
    to_claim, job = await timed(
        worker.post("/commitments/claim", wait=10),
        lambda: requester.post("/messages", type="COMMAND", target="worker", content=text),
    )
    id = job["commitment"]["id"]
    to_reply, outcome = await timed(
        requester.post("/waits/any", commitment_ids=[id], wait=10),
        lambda: worker.post("/messages", type="DONE", commitment_id=id, content=job["request"]["content"].upper()),
    )
    if outcome["reply"]["content"] != text.upper():
        raise BenchmarkError(f"wrong outcome {outcome} for {text!r}")
    return {"claim": to_claim, "reply": to_reply}


async def measure(database: Database, jobs: int) -> None:
    with Rig() as rig:
        environment = empty_site(rig, database)
        one, other = await serve(rig, environment), await serve(rig, environment)
        site = Site(one, create_admin(environment))
        async with connect_as(site.admin_key) as asking, connect_as(await site.enrol("worker")) as working:
            for where, url in (("same", one), ("another", other)):
                pair = Caller(asking, one), Caller(working, url)
                timings = [await one_job(*pair, f"job {n}") for n in range(WARM_UP + jobs)][WARM_UP:]
                for wait in ("claim", "reply"):
                    cuts = statistics.quantiles([timing[wait] for timing in timings], n=100, method="inclusive")
                    print(f"| {database} | {where} | {wait} | {cuts[49]:.1f} | {cuts[98]:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--database", type=Database, choices=list(Database), action="append")
    parser.add_argument("--jobs", type=int, default=200)
    options = parser.parse_args()
    print("| Database | Server | Waiting for | Median, ms | 99th percentile, ms |\n|---|---|---|--:|--:|")
    for database in options.database or Database:
        if missing := database.missing():
            raise SystemExit(f"{database} {missing}")
        uvloop.run(measure(database, options.jobs))


if __name__ == "__main__":
    main()
