"""How long each page of the admin takes on the large site, from a real server with its sweeps running."""

import argparse
import asyncio
import json
import os
import statistics
import subprocess
import sys
import time

import aiohttp

from benchmarks import large_site
from benchmarks.report import table
from benchmarks.rig import ROOT, BenchmarkError, Rig
from benchmarks.site import Database, serve

TARGET_MS = 200


async def visit_ms(http: aiohttp.ClientSession, url: str) -> float:
    began = time.perf_counter()
    async with http.get(url, allow_redirects=False) as response:
        await response.read()
    if response.status != 200:
        raise BenchmarkError(f"{url} answered {response.status}")
    return (time.perf_counter() - began) * 1000


async def measure(database: Database, commitments: int, rounds: int) -> bool:
    """Prints a table, and says whether every page met the target."""
    with Rig() as rig:
        environment = large_site.copy(rig, database, commitments).environment
        command = [sys.executable, "-m", "benchmarks.admin_tour"]
        tour = json.loads(subprocess.check_output(command, cwd=ROOT, env=os.environ | environment))
        url = await serve(rig, environment)
        async with aiohttp.ClientSession(url, headers={"Cookie": f"sessionid={tour['session']}"}) as http:
            await visit_ms(http, "/admin/")  # The server loads the admin on its first visit.
            times: dict[str, list[float]] = {page: [] for page in tour["queries"]}
            # Round by round, so that a burst of other work does not fall on all the visits to one page.
            for page in list(times) * rounds:
                times[page].append(await visit_ms(http, page))
    medians = {page: statistics.median(taken) for page, taken in times.items()}
    rows = [[page, str(tour["queries"][page]), f"{ms:.0f}", f"{max(times[page]):.0f}"] for page, ms in medians.items()]
    print(*table([f"Page on {database}", "Queries", "Median ms", "Slowest ms"], rows), sep="\n")
    missed = [page for page, ms in medians.items() if ms >= TARGET_MS]
    print(f"\nMISSED {TARGET_MS} ms: {', '.join(missed)}\n" if missed else f"\nEvery median is under {TARGET_MS} ms.\n")
    return not missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", type=Database, choices=list(Database), action="append")
    parser.add_argument("--commitments", type=int, default=large_site.MILLION)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    met = [asyncio.run(measure(each, options.commitments, options.rounds)) for each in options.database or Database]
    sys.exit(not all(met))
