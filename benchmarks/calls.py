"""Time every call on a new site and, turn about, on a large one that also holds 2,000 open waits."""

import argparse
import asyncio
import statistics
from contextlib import AsyncExitStack

import aiohttp
import uvloop

from benchmarks import large_site
from benchmarks.call_cases import CASES, Stage
from benchmarks.report import table
from benchmarks.rig import Rig
from benchmarks.site import Database, Site, connect_as, serve, start_site

WAITS = 2000
MOST_TIMES_SLOWER = 1.5
SETTLE_SECONDS = 15


async def keep_waiting(http: aiohttp.ClientSession, url: str) -> None:
    while True:
        async with http.get(f"{url}/api/v1/inbox?wait=300", timeout=aiohttp.ClientTimeout()) as response:
            response.raise_for_status()


async def measure(rig: Rig, database: Database, commitments: int, rounds: int, only: str) -> list[list[str]]:
    large = large_site.copy(rig, database, commitments)
    sites = [await start_site(rig, database), Site(await serve(rig, large.environment), large.keys["admin"])]
    stages, rows = [Stage(site) for site in sites], []
    async with AsyncExitStack() as stack:
        for stage in stages:
            await stage.set_up()
            stack.push_async_callback(stage.close)
        idle = await stack.enter_async_context(connect_as(large.keys["idle"]))
        for _ in range(WAITS):
            stack.callback(asyncio.create_task(keep_waiting(idle, sites[1].url)).cancel)
        # The first watchdog sweeps raise the alerts of a month.
        await asyncio.sleep(SETTLE_SECONDS)
        times: dict[str, list[list[float]]] = {name: [[], []] for name in CASES if only.lower() in name.lower()}
        # A round of every case at a time, or one sweep in the background could spoil all the rounds of one.
        for _ in range(rounds):
            for name, both in times.items():
                for stage, own in zip(stages, both, strict=True):
                    await CASES[name](stage)
                    own.append(stage.latest_seconds * 1000)
    for name, both in times.items():
        new, old = map(statistics.median, both)
        verdict = "MISSED" if old > new * MOST_TIMES_SLOWER else ""
        rows.append([name, f"{new:.2f}", f"{old:.2f}", f"{old / new:.2f}", verdict])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.calls", description=__doc__)
    parser.add_argument("--database", type=Database, choices=Database, action="append")
    parser.add_argument("--commitments", type=int, default=large_site.MILLION)
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--only", default="", help="the cases whose names hold this")
    options = parser.parse_args()
    for database in options.database or Database:
        with Rig() as rig:
            rows = uvloop.run(measure(rig, database, options.commitments, options.rounds, options.only))
        print(*table([f"Median ms on {database}", "New site", "Large site", "Ratio", ""], rows), "", sep="\n")


if __name__ == "__main__":
    main()
