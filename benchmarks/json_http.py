"""One HTTP client for every contender that speaks JSON, so that none gains from a cheaper one."""

from typing import Any

import aiohttp

from benchmarks.rig import BenchmarkError


def connect(headers: dict[str, str] | None = None) -> aiohttp.ClientSession:
    # No limit, as each long poll holds a connection. Idle ones are dropped before a default uvicorn drops them, at 5 s.
    connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=3)
    return aiohttp.ClientSession(connector=connector, headers=headers, timeout=aiohttp.ClientTimeout(total=30))


async def post(http: aiohttp.ClientSession, url: str, body: dict[str, Any]) -> Any:
    async with http.post(url, json=body) as response:
        if not response.ok:
            raise BenchmarkError(f"POST {url} gave {response.status}: {(await response.text())[:500]}")
        return await response.json()
