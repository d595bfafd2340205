"""The scratch directory and the server processes of one measurement."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

import psutil

HOST = "127.0.0.1"
ROOT = Path(__file__).resolve().parent.parent
START_SECONDS = 60
LOG_TAIL_LINES = 25

# Inherited, these would change the tuning or send the load to the user's real database or broker.
SETTING_PREFIXES = ("QHORUS_", "DJANGO_", "DATABASE_URL", "CELERY_", "DBOS_", "OTEL_")


class BenchmarkError(Exception):
    """Something went wrong, so the measurement does not count."""


def forget_inherited_settings() -> None:
    for name in [name for name in os.environ if name.startswith(SETTING_PREFIXES)]:
        del os.environ[name]


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


@dataclass(frozen=True)
class Child:
    role: str
    process: subprocess.Popen[bytes]
    log: Path

    def kill(self) -> None:
        # Its data is about to be deleted, so a graceful stop would only cost time.
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


class Rig(ExitStack):
    """Removes everything that it started when the block ends, and shows the servers' logs if the block failed."""

    def __enter__(self) -> Self:
        forget_inherited_settings()
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="qhorus-bench-")))
        self._children: list[Child] = []
        self._roles: dict[str, set[psutil.Process]] = defaultdict(set)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> bool | None:
        if isinstance(error, Exception):
            self._show_logs()
        return super().__exit__(kind, error, traceback)

    def spawn(self, role: str, command: Sequence[str], **environment: str) -> None:
        log = self.directory / f"{role}-{len(self._children)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                command,
                cwd=ROOT,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # a process group of its own, so that its forks end with it
            )
        child = Child(role, process, log)
        self._children.append(child)
        self.callback(child.kill)
        self.charge(role, psutil.Process(process.pid))

    def spawn_module(self, role: str, module: str, **environment: str) -> None:
        self.spawn(role, [sys.executable, "-m", module], **environment)

    def charge(self, role: str, process: psutil.Process) -> None:
        """Count the CPU time of a process and its descendants under this role."""
        self._roles[role].add(process)

    def cpu_seconds(self) -> dict[str, float]:
        own = psutil.Process().cpu_times()
        others = {role: sum(map(_tree_cpu_seconds, roots)) for role, roots in self._roles.items()}
        return {"driver": own.user + own.system, **others}

    def check_alive(self) -> None:
        for child in self._children:
            if (status := child.process.poll()) is not None:
                raise BenchmarkError(f"the {child.role} process ended with status {status}")

    async def wait_until(self, ready: Callable[[], Awaitable[bool]], what: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while not await ready():
            self.check_alive()
            if time.monotonic() > deadline:
                raise BenchmarkError(f"waited {START_SECONDS} s for {what}")
            await asyncio.sleep(0.05)

    async def wait_for_port(self, port: int) -> None:
        async def listening() -> bool:
            with socket.socket() as probe:
                return probe.connect_ex((HOST, port)) == 0

        await self.wait_until(listening, f"port {port}")

    def _show_logs(self) -> None:
        for child in self._children:
            if tail := child.log.read_text(errors="replace").splitlines()[-LOG_TAIL_LINES:]:
                print(f"--- end of the {child.role} log", *tail, sep="\n", file=sys.stderr)


def _tree_cpu_seconds(root: psutil.Process) -> float:
    total = 0.0
    for process in (root, *root.children(recursive=True)):
        # The time of a descendant that has ended moves to its parent's children_* counters.
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total
