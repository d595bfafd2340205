"""On the large site: time a sweep of all watchdogs, and the expiry of 10,000 commitments that fall due together."""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import aiohttp
import uvloop

from benchmarks import json_http, large_site
from benchmarks.report import table
from benchmarks.rig import ROOT, BenchmarkError, Rig
from benchmarks.site import Database, connect_as, serve

SWEEP_MS, EXPIRY_SECONDS = 100, 5
DUE_TOGETHER, BATCH = 10_000, 500
# Long enough to send them all, and for the server's first sweep of watchdogs to end.
LEAD = timedelta(seconds=20)


def row(name: str, figure: float, most: float | None = None) -> list[str]:
    return [name, f"{figure:,.1f}", f"under {most}" if most else "", "MISSED" if most and figure >= most else ""]


def watchdogs(environment: dict[str, str]) -> list[list[str]]:
    command = [sys.executable, "-m", "benchmarks.watchdog_sweeps"]
    timed = json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | environment))
    return [
        row(f"First sweep of a process, raising {timed['alerts']:,} alerts, ms", timed["first"]),
        row("Sweep with nothing new, median ms", statistics.median(timed["quiet"]), SWEEP_MS),
        row(f"Sweep after {timed['messages']:,} new messages, median ms", statistics.median(timed["busy"]), SWEEP_MS),
    ]


async def send_until(done: asyncio.Event, http: aiohttp.ClientSession, api: str) -> list[float]:
    times = []
    while not done.is_set():
        began = time.perf_counter()
        await json_http.post(http, f"{api}/messages", {"type": "STATUS", "content": "Still here"})
        times.append((time.perf_counter() - began) * 1000)
        await asyncio.sleep(0.01)
    return times


async def any_active(http: aiohttp.ClientSession, api: str) -> bool:
    async with http.get(f"{api}/waits?limit=1", raise_for_status=True) as response:
        return bool((await response.json())["results"])


async def expiry(rig: Rig, site: large_site.LargeSite) -> list[list[str]]:
    api = f"{await serve(rig, site.environment)}/api/v1"
    async with connect_as(site.keys["idle"]) as requester, connect_as(site.keys["agent-0"]) as bystander:
        due = datetime.now(UTC) + LEAD
        job = {"type": "COMMAND", "target": "capability:skill-0", "content": "Read page 4", "deadline": due.isoformat()}
        for _ in range(DUE_TOGETHER // BATCH):
            sent = await json_http.post(requester, f"{api}/messages/batch", {"messages": [job] * BATCH})
            if refused := [result for result in sent["results"] if result["status"] != 201]:
                raise BenchmarkError(f"A request was refused: {refused[0]}")
        await asyncio.sleep((due - datetime.now(UTC)).total_seconds())
        done = asyncio.Event()
        sending = asyncio.create_task(send_until(done, bystander, api))
        # A listing expires nothing, so this waits for beat.
        while await any_active(requester, api):
            await asyncio.sleep(0.05)
        seconds = (datetime.now(UTC) - due).total_seconds()
        done.set()
        times = await sending
    return [
        row(f"Expiry of {DUE_TOGETHER:,} commitments, seconds after their deadline", seconds, EXPIRY_SECONDS),
        row(f"The {len(times)} sends meanwhile, median ms", statistics.median(times)),
        row("The slowest of them, ms", max(times)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sweeps", description=__doc__)
    parser.add_argument("--database", type=Database, choices=Database, action="append")
    parser.add_argument("--commitments", type=int, default=large_site.MILLION)
    options = parser.parse_args()
    for database in options.database or Database:
        with Rig() as rig:
            site = large_site.copy(rig, database, options.commitments)
            rows = watchdogs(site.environment) + uvloop.run(expiry(rig, site))
        print(*table([f"On {database}", "Measured", "Target", ""], rows), "", sep="\n")


if __name__ == "__main__":
    main()
