"""The closed loop: keep a number of lifecycles in flight, check every result, and time a window of them."""

import asyncio
import itertools
import math
import time
from dataclasses import dataclass

import psutil

from benchmarks.job import Lifecycle, answer, numbered_request
from benchmarks.rig import START_SECONDS, BenchmarkError, Rig

WARM_UP_SECONDS = 2
DRAIN_SECONDS = 15


@dataclass(frozen=True)
class Measurement:
    lifecycles: int
    per_second: float
    p50_ms: float
    p99_ms: float
    cpu_ms: dict[str, float]  # for one lifecycle, by role
    other_cores: float  # kept busy meanwhile by processes that are no part of the measurement


@dataclass(frozen=True)
class _Reading:
    clock: float
    cpu_by_role: dict[str, float]
    machine_cpu: float

    @classmethod
    def take(cls, rig: Rig) -> "_Reading":
        machine = psutil.cpu_times()
        busy = machine.user + machine.nice + machine.system
        return cls(time.perf_counter(), rig.cpu_seconds(), busy)


async def measure(
    rig: Rig, lifecycle: Lifecycle, in_flight: int, seconds: float, warm_up: float = WARM_UP_SECONDS
) -> Measurement:
    """The first error, wrong result or unfinished lifecycle raises, even outside the timed window."""
    numbers = itertools.count()
    spans: list[tuple[float, float]] = []
    stop = asyncio.Event()

    async def run_one(requester: int) -> None:
        request = numbered_request(next(numbers))
        began = time.perf_counter()
        result = await lifecycle(requester, request)
        spans.append((began, time.perf_counter()))
        if result != answer(request):
            raise BenchmarkError(f"wrong result {result!r} for request {request!r}")

    async def keep_requesting(requester: int) -> None:
        while not stop.is_set():
            await run_one(requester)

    async with asyncio.TaskGroup() as group:
        # A worker that is still starting would otherwise use up the warm-up.
        await _finish([group.create_task(run_one(0))], START_SECONDS)
        requesters = [group.create_task(keep_requesting(number)) for number in range(in_flight)]
        await asyncio.sleep(warm_up)
        start = _Reading.take(rig)
        await asyncio.sleep(seconds)
        end = _Reading.take(rig)
        stop.set()
        await _finish(requesters, DRAIN_SECONDS)
    rig.check_alive()
    return _summarise(spans, start, end)


async def _finish(tasks: list[asyncio.Task[None]], seconds: float) -> None:
    _, stuck = await asyncio.wait(tasks, timeout=seconds)
    if stuck:
        raise BenchmarkError(f"{len(stuck)} lifecycles had no result after {seconds} s")


def _summarise(spans: list[tuple[float, float]], start: _Reading, end: _Reading) -> Measurement:
    times_ms = sorted((ended - began) * 1000 for began, ended in spans if start.clock <= ended <= end.clock)
    if not times_ms:
        raise BenchmarkError("no lifecycle ended in the timed window")
    elapsed = end.clock - start.clock
    cpu = {role: end.cpu_by_role[role] - before for role, before in start.cpu_by_role.items()}
    return Measurement(
        lifecycles=len(times_ms),
        per_second=len(times_ms) / elapsed,
        p50_ms=_percentile(times_ms, 50),
        p99_ms=_percentile(times_ms, 99),
        cpu_ms={role: used * 1000 / len(times_ms) for role, used in cpu.items()},
        other_cores=max(0.0, end.machine_cpu - start.machine_cpu - sum(cpu.values())) / elapsed,
    )


def _percentile(ordered: list[float], percent: int) -> float:
    return ordered[math.ceil(len(ordered) * percent / 100) - 1]
