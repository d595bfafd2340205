"""Messages a second in batches, beside a plain DRF view with one ORM transaction a message."""

import argparse
import asyncio
import statistics
import sys
import time
from functools import partial
from typing import Any

import uvloop

from benchmarks import json_http
from benchmarks.report import table
from benchmarks.rig import HOST, BenchmarkError, Rig, free_port
from benchmarks.site import Database, connect_as, create_admin, empty_site, start_site

MESSAGE = {"type": "COMMAND", "target": "capability:bench", "content": "x" * 200}
WARM_UP_SECONDS = 1


async def rate(url: str, key: str, body: dict[str, Any], in_flight: int, seconds: float) -> float:
    size, stored = len(body.get("messages", [body])), 0

    async def keep_sending(end: float) -> None:
        nonlocal stored
        while time.perf_counter() < end:
            answer = await json_http.post(http, url, body)
            if any(result["status"] != 201 for result in answer.get("results", ())):
                raise BenchmarkError(f"a message was refused: {answer}"[:500])
            stored += size

    async with connect_as(key) as http:
        for length in (WARM_UP_SECONDS, seconds):
            stored, began = 0, time.perf_counter()
            await asyncio.gather(*(keep_sending(began + length) for _ in range(in_flight)))
        return stored / (time.perf_counter() - began)


async def batches(rig: Rig, database: Database, seconds: float) -> float:
    site = await start_site(rig, database)
    await site.enrol("worker", ["bench"])
    return await rate(f"{site.url}/api/v1/messages/batch", site.admin_key, {"messages": [MESSAGE] * 500}, 3, seconds)


async def plain(interface: str, rig: Rig, database: Database, seconds: float) -> float:
    environment, port = empty_site(rig, database), free_port()
    key = create_admin(environment)
    options = [f"--port={port}", "--interface=wsgi" if interface == "wsgi" else "--factory", "--no-access-log"]
    rig.spawn("server", [sys.executable, "-m", "uvicorn", f"benchmarks.plain_drf:{interface}", *options], **environment)
    await rig.wait_for_port(port)
    url = f"http://{HOST}:{port}/api/v1/messages"
    return max([await rate(url, key, MESSAGE, in_flight, seconds / 2) for in_flight in (1, 4)])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.batches", description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=4)
    options = parser.parse_args()
    rows = []
    for database in Database:
        rates: dict[Any, list[float]] = {batches: [], partial(plain, "asgi"): [], partial(plain, "wsgi"): []}
        for _ in range(options.rounds):
            for side, own in rates.items():
                with Rig() as rig:
                    own.append(uvloop.run(side(rig, database, options.seconds)))
        cells = [f"{statistics.median(own):.0f} ({min(own):.0f}-{max(own):.0f})" for own in rates.values()]
        ours, *plains = map(statistics.median, rates.values())
        rows.append([database.value, *cells, *(f"{ours / each:.1f}" for each in plains)])
    heading = ["Messages a second", "Batches of 500", "Plain, ASGI", "Plain, WSGI", "Times ASGI", "Times WSGI"]
    print(*table(heading, rows), sep="\n")


if __name__ == "__main__":
    main()
