"""What open waits and streams cost a server in memory: `python -m benchmarks.open_waits`.

A third each are waits for a reply, waiting claims and inbox streams. Waking them all shows that they were open.
"""

import argparse
import asyncio
import resource
from contextlib import AsyncExitStack
from typing import Any

import aiohttp
import psutil
import uvloop

from benchmarks.json_http import post
from benchmarks.rig import BenchmarkError, Rig
from benchmarks.site import Database, connect_as, start_site

AGENTS = 20
WAIT_SECONDS = 300
PATIENT = aiohttp.ClientTimeout(total=WAIT_SECONDS)
SETTLE_SECONDS = 3
MB = 1_000_000


class Waiter:
    """One agent, and the calls that it holds open."""

    def __init__(self, api: str, name: str, http: aiohttp.ClientSession, boss: aiohttp.ClientSession) -> None:
        self.api, self.name, self.http, self.boss = api, name, http, boss
        self.calls: list[asyncio.Task[bool]] = []
        self.wakers: list[dict[str, Any]] = []

    async def open(self, number: int) -> None:
        if number % 3 == 0:
            sent = await post(self.http, f"{self.api}/messages", {"type": "COMMAND", "target": "boss", "content": "Go"})
            call = self._reply(sent["commitment"]["id"])
            self.wakers.append({"type": "DONE", "commitment_id": sent["commitment"]["id"]})
        else:
            call = self._claim() if number % 3 == 1 else self._stream()
            self.wakers.append({"type": "COMMAND", "target": self.name, "content": "Go"})
        self.calls.append(asyncio.create_task(call))

    async def wake(self) -> None:
        if any(call.done() for call in self.calls):
            raise BenchmarkError("a call ended before the memory was read")
        for message in self.wakers:
            await post(self.boss, f"{self.api}/messages", message)
        if not all(await asyncio.gather(*self.calls)):
            raise BenchmarkError("a call was not woken")

    async def _reply(self, id: int) -> bool:
        url = f"{self.api}/waits/reply?commitment_id={id}&wait={WAIT_SECONDS}"
        async with self.http.get(url, timeout=PATIENT) as response:
            return (await response.json()).get("status") == "fulfilled"

    async def _claim(self) -> bool:
        url = f"{self.api}/commitments/claim"
        async with self.http.post(url, json={"wait": WAIT_SECONDS}, timeout=PATIENT) as response:
            return bool((await response.json()).get("results"))

    async def _stream(self) -> bool:
        async with self.http.get(f"{self.api}/inbox/stream", timeout=PATIENT) as response:
            async for line in response.content:
                if line.startswith(b"id:"):
                    return True
        return False


async def measure(rig: Rig, database: Database, count: int) -> str:
    site = await start_site(rig, database)
    [server] = [child for child in psutil.Process().children() if "serve" in child.cmdline()]
    async with AsyncExitStack() as stack:

        async def connect(name: str) -> aiohttp.ClientSession:
            return await stack.enter_async_context(connect_as(await site.enrol(name)))

        boss = await connect("boss")
        names = [f"agent-{number}" for number in range(AGENTS)]
        waiters = [Waiter(f"{site.url}/api/v1", name, await connect(name), boss) for name in names]
        await asyncio.sleep(SETTLE_SECONDS)
        before = server.memory_info().rss
        for number in range(count):
            await waiters[number % AGENTS].open(number)
        await asyncio.sleep(SETTLE_SECONDS)
        held, threads = server.memory_info().rss, server.num_threads()
        await asyncio.gather(*[waiter.wake() for waiter in waiters])
    return (
        f"{database.value}: {count:,} open waits and streams add {(held - before) / MB:.0f} MB "
        f"to the server's {before / MB:.0f} MB, with {threads} threads"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--database", type=Database, choices=list(Database), default=Database.SQLITE)
    options = parser.parse_args()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (options.count + 1024, most_files))
    with Rig() as rig:
        print(uvloop.run(measure(rig, options.database, options.count)))


if __name__ == "__main__":
    main()
