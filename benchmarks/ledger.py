"""Time verification, export and the two reports on a site with a long history.

The commands run as an operator runs them, and their peak memory is the process's. The reports are fetched over HTTP.
The exit status is 1 if a target is missed.
"""

import argparse
import asyncio
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import aiohttp

from benchmarks import large_site
from benchmarks.rig import ROOT, BenchmarkError, Rig
from benchmarks.site import MANAGE, Database, serve

ENTRIES_PER_SECOND = 20_000
# The reports' target is for this many entries, and grows in step with a longer history.
REPORT_SECONDS, REPORT_ENTRIES = 1.0, 1_000_000
ROUNDS = 5
QUERIES = ("since=100d", "", "since=24h", "since=100d&channel=team-3", "since=100d&agent=agent-500")


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def manage(site: large_site.LargeSite, output: Path, *arguments: str) -> Run:
    began = time.perf_counter()
    with output.open("wb") as file:
        process = subprocess.Popen([*MANAGE, *arguments], cwd=ROOT, env=os.environ | site.environment, stdout=file)
    _, status, used = os.wait4(process.pid, 0)
    if status:
        raise BenchmarkError(f"{arguments[0]} failed")
    peak_bytes = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(time.perf_counter() - began, used.ru_utime + used.ru_stime, peak_bytes / 2**20)


def time_commands(rig: Rig, site: large_site.LargeSite) -> tuple[int, bool]:
    """Returns the number of entries, and whether verification met its target."""
    said, export = rig.directory / "said.txt", rig.directory / "export.jsonl"
    runs = {"verify_ledger": manage(site, said, "verify_ledger")}
    entries = int(re.findall(r"([\d,]+) entries", said.read_text())[0].replace(",", ""))
    runs["export_ledger"] = manage(site, export, "export_ledger")
    runs["verify_ledger --export"] = manage(site, said, "verify_ledger", "--export", str(export))
    print(
        f"{entries:,} entries\n\n| Command | Seconds | CPU seconds | Entries a second | Peak MiB |\n" + "|---" * 5 + "|"
    )
    for name, (seconds, cpu, peak) in runs.items():
        print(f"| `{name}` | {seconds:.1f} | {cpu:.1f} | {entries / seconds:,.0f} | {peak:.0f} |")
    return entries, entries / runs["verify_ledger"].seconds >= ENTRIES_PER_SECOND


async def time_reports(rig: Rig, site: large_site.LargeSite) -> float:
    """Returns the slowest median, in seconds."""
    url = await serve(rig, site.environment)
    medians = []
    print("\n| Report | Median ms | Slowest ms |\n|---|---|---|")
    async with aiohttp.ClientSession(headers={"Authorization": f"Bearer {site.keys['agent-0']}"}) as http:
        for path in [f"{report}?{query}".rstrip("?") for report in ("obligations", "telemetry") for query in QUERIES]:
            times = []
            for _ in range(ROUNDS):
                began = time.perf_counter()
                async with http.get(f"{url}/api/v1/reports/{path}") as response:
                    body = await response.read()
                times.append(time.perf_counter() - began)
                if not response.ok:
                    raise BenchmarkError(f"{path}: {body[:500]!r}")
            medians.append(statistics.median(times))
            print(f"| `{path}` | {medians[-1] * 1000:.0f} | {max(times) * 1000:.0f} |")
    return max(medians)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", type=Database, choices=list(Database), default=Database.SQLITE)
    parser.add_argument("--commitments", type=int, default=large_site.MILLION, help="each makes over two entries")
    options = parser.parse_args()
    with Rig() as rig:
        site = large_site.copy(rig, options.database, options.commitments)
        entries, verified_in_time = time_commands(rig, site)
        slowest = asyncio.run(time_reports(rig, site))
    allowed = REPORT_SECONDS * max(1, entries / REPORT_ENTRIES)
    targets = {
        f"Verification at {ENTRIES_PER_SECOND:,} entries a second": verified_in_time,
        f"Every report within {allowed:.1f} s": slowest < allowed,
    }
    print("", *(f"{target}: {'met' if met else 'MISSED'}" for target, met in targets.items()), sep="\n")
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
