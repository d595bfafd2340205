"""Database work for coroutines. A few threads hold the connections, so a parked coroutine holds neither."""

import asyncio
import logging
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from django.db import InterfaceError, InternalError, OperationalError, connection

from messaging import limits
from messaging.db.outage import away, outage
from messaging.parties import caller
from messaging.refusals import RateLimited, Unavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

# InternalError is how PostgreSQL ends a frozen server's transaction, and refuses a write once it is read-only.
DATABASE_AWAY = (OperationalError, InterfaceError, InternalError)


class Threads:
    """Like `run_in_executor` without its second future and its locks, which cost more than a small query."""

    def __init__(self, name: str, count: int) -> None:
        self._jobs: SimpleQueue[tuple[asyncio.Future[Any], Callable[..., Any], tuple[Any, ...]]] = SimpleQueue()
        self._unstarted = [threading.Thread(target=self._work, name=name, daemon=True) for _ in range(count)]

    async def __call__(self, work: Callable[..., T], *args: Any) -> T:
        if outage.on:
            raise away()
        outage.unanswered.add(future := self.start(work, *args))
        try:
            return await future
        finally:
            outage.unanswered.discard(future)

    def start(self, work: Callable[..., T], *args: Any) -> "asyncio.Future[T]":
        """Even in an outage, which is how the follower learns that it is over."""
        if self._unstarted:
            self._unstarted.pop().start()
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((future, work, args))
        return future

    def _work(self) -> None:
        outages = 0
        while True:
            job = self._jobs.get()
            if outages != outage.count:
                outages = outage.count
                _disconnect()
            self._run(*job)
            del job

    def _run(self, future: asyncio.Future[Any], work: Callable[..., Any], args: tuple[Any, ...]) -> None:
        if future.done():
            return
        settle: Callable[[Any], None] = future.set_exception
        try:
            outcome, settle = work(*args), future.set_result
        except DATABASE_AWAY as error:
            outcome = unavailable(error)
        except Exception as error:
            outcome = error
        with suppress(RuntimeError):  # the loop has closed
            future.get_loop().call_soon_threadsafe(lambda: None if future.done() else settle(outcome))


class FairThreads(Threads):
    """No one agent can take every thread, or queue without end."""

    def __init__(self, name: str, count: int) -> None:
        super().__init__(name, count)
        self._share = count - 1
        self._calls: Counter[str | None] = Counter()
        self._turns: dict[str | None, asyncio.Semaphore] = {}

    async def __call__(self, work: Callable[..., T], *args: Any) -> T:
        agent = caller.get()
        if self._calls[agent] >= limits.READS_PER_AGENT:
            raise RateLimited(f"An agent may have {limits.READS_PER_AGENT:,} calls not yet answered. Slow down.")
        if not self._calls[agent]:
            self._turns[agent] = asyncio.Semaphore(self._share)
        self._calls[agent] += 1
        try:
            async with self._turns[agent]:
                return await super().__call__(work, *args)
        finally:
            self._calls[agent] -= 1


def unavailable(error: Exception) -> Unavailable:
    """Drops this thread's connection, so that its next call connects afresh."""
    if not outage.on:
        logger.error("The database did not answer: %r", error)
    _disconnect()
    return away()


def _disconnect() -> None:
    with suppress(*DATABASE_AWAY):
        connection.close()


read = FairThreads("read", 4)
# Apart from the readers, which must never queue behind the write lock.
write = Threads("write", 2)
