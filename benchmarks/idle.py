"""How soon a migrated site answers after `serve` starts, and what the server then uses with nothing to do."""

import asyncio
import statistics
import time

import psutil
import uvloop

from benchmarks.report import table
from benchmarks.rig import Rig
from benchmarks.site import Database, connect_as, create_admin, empty_site, serve

STARTS = 5
SETTLE_SECONDS, IDLE_SECONDS = 8, 30


async def measure(database: Database) -> list[str]:
    with Rig() as site:
        environment = empty_site(site, database)
        key, starts = create_admin(environment), []
        # The first start also creates the admin user, and is not counted.
        for number in range(STARTS + 1):
            with Rig() as rig:
                began = time.perf_counter()
                url = await serve(rig, environment)
                async with connect_as(key) as http, http.get(f"{url}/api/v1/me") as response:
                    response.raise_for_status()
                starts.append(time.perf_counter() - began)
                if number == STARTS:
                    await asyncio.sleep(SETTLE_SECONDS)
                    before = rig.cpu_seconds()["server"]
                    await asyncio.sleep(IDLE_SECONDS)
                    share = (rig.cpu_seconds()["server"] - before) / IDLE_SECONDS
                    memory = sum(child.memory_info().rss for child in psutil.Process().children(recursive=True))
    del starts[0]
    start = f"{statistics.median(starts):.2f} ({min(starts):.2f}-{max(starts):.2f})"
    return [database.value, start, f"{share:.1%}", f"{memory / 1e6:.0f}"]


if __name__ == "__main__":
    rows = [uvloop.run(measure(database)) for database in Database]
    print(*table(["Site", "Seconds to first answer", "Idle share of a core", "Idle MB"], rows), sep="\n")
