"""A scratch Qhorus site on default settings, started and set up as a user would."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import aiohttp

from benchmarks import json_http, postgres
from benchmarks.rig import HOST, ROOT, START_SECONDS, BenchmarkError, Rig, free_port

MANAGE = (sys.executable, str(ROOT / "manage.py"))


class Database(StrEnum):
    SQLITE = "sqlite"
    POSTGRES = "postgres"

    def missing(self) -> str | None:
        return postgres.missing() if self is Database.POSTGRES else None


@dataclass(frozen=True)
class Site:
    url: str
    admin_key: str
    _keys: dict[str, str] = field(default_factory=dict)

    async def enrol(self, name: str, capabilities: Sequence[str] = ()) -> str:
        """Create an agent if it is new, and return its key."""
        if name not in self._keys:
            body = {"name": name, "capabilities": list(capabilities)}
            async with connect_as(self.admin_key) as http:
                self._keys[name] = (await json_http.post(http, f"{self.url}/api/v1/agents", body))["key"]
        return self._keys[name]


_sites: dict[tuple[Rig, Database], Site] = {}


def connect_as(key: str) -> aiohttp.ClientSession:
    return json_http.connect({"Authorization": f"Bearer {key}"})


async def start_site(rig: Rig, database: Database) -> Site:
    """A rig has one site on each database. It runs until the rig ends, which also removes its data."""
    if (rig, database) not in _sites:
        environment = empty_site(rig, database)
        _sites[rig, database] = Site(await serve(rig, environment), create_admin(environment))
    return _sites[rig, database]


def empty_site(rig: Rig, database: Database) -> dict[str, str]:
    """The environment that names it."""
    environment = {"QHORUS_DATA_DIR": tempfile.mkdtemp(dir=rig.directory)}
    if database is Database.POSTGRES:
        environment["DATABASE_URL"] = postgres.scratch_database(rig)
    return environment


async def serve(rig: Rig, environment: dict[str, str]) -> str:
    """Starts a server, and returns its URL once it answers."""
    port = free_port()
    url = f"http://{HOST}:{port}"
    rig.spawn("server", [*MANAGE, "serve", "--port", str(port)], **environment)
    async with json_http.connect() as http:
        await rig.wait_until(lambda: _answers(http, f"{url}/healthz"), "/healthz")
    return url


async def _answers(http: aiohttp.ClientSession, url: str) -> bool:
    try:
        async with http.get(url) as response:
            return response.status == 200
    except aiohttp.ClientConnectionError:
        return False


def create_admin(environment: dict[str, str]) -> str:
    command = [*MANAGE, "create_agent", "bench-admin", "--admin"]
    done = subprocess.run(
        command, cwd=ROOT, env=os.environ | environment, capture_output=True, text=True, timeout=START_SECONDS
    )
    if done.returncode:
        raise BenchmarkError(f"create_agent failed: {done.stderr}")
    return done.stdout.strip()
