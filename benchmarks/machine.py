"""What a figure was measured on: the hardware, the cost of a disk flush, and the versions."""

import os
import platform
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks import postgres
from benchmarks.registry import Setup, store_of
from benchmarks.rig import ROOT

FLUSHES = 200


@dataclass(frozen=True)
class Machine:
    system: str
    processor: str
    cores: int | None
    memory_gib: float
    flush_microseconds: float
    postgres: dict[str, str]
    versions: dict[str, str]


def describe(setups: Mapping[str, Setup]) -> Machine:
    versions = {
        "qhorus": _first_line("git", "describe", "--always", "--dirty"),
        "python": platform.python_version(),
        "sqlite": sqlite3.sqlite_version,
    }
    for setup in setups.values():
        versions |= {package: version(package) for package in ("aiohttp", "uvloop", *setup.packages)}
        versions |= {Path(command[0]).name: _first_line(*command) for command in setup.version_commands}
    return Machine(
        system=platform.platform(),
        processor=_processor(),
        cores=os.cpu_count(),
        memory_gib=psutil.virtual_memory().total / 2**30,
        flush_microseconds=_flush_seconds() * 1e6,
        postgres=postgres.settings() if "postgres" in map(store_of, setups) else {},
        versions=versions,
    )


def _flush_seconds() -> float:
    """The median time to append a page and flush it, where the scratch data goes (TMPDIR moves both)."""
    times = []
    with tempfile.TemporaryFile(buffering=0) as file:
        for _ in range(FLUSHES):
            page = os.urandom(4096)
            began = time.perf_counter()
            file.write(page)
            os.fsync(file.fileno())
            times.append(time.perf_counter() - began)
    return statistics.median(times)


def _processor() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()


def _first_line(*command: str) -> str:
    try:
        output = subprocess.check_output(command, cwd=ROOT, stderr=subprocess.DEVNULL, text=True, timeout=30)
    except (OSError, subprocess.SubprocessError):
        return "unknown"
    return output.partition("\n")[0]
