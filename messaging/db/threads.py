"""Database work for coroutines. A few threads hold the connections, so a parked coroutine holds neither."""

import asyncio
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connection

from messaging.refusals import Unavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

DATABASE_AWAY = (OperationalError, InterfaceError)


class Threads:
    """Like `run_in_executor` without its second future and its locks, which cost more than a small query."""

    def __init__(self, name: str, count: int) -> None:
        self._jobs: SimpleQueue[tuple[asyncio.Future[Any], Callable[..., Any], tuple[Any, ...]]] = SimpleQueue()
        self._unstarted = [threading.Thread(target=self._work, name=name, daemon=True) for _ in range(count)]

    async def __call__(self, work: Callable[..., T], *args: Any) -> T:
        if self._unstarted:
            self._unstarted.pop().start()
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._jobs.put((future, work, args))
        return await future

    def _work(self) -> None:
        while True:
            self._run(*self._jobs.get())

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
            future.get_loop().call_soon_threadsafe(lambda: future.done() or settle(outcome))


def unavailable(error: Exception) -> Unavailable:
    """Drops this thread's connection, so that its next call connects afresh."""
    logger.error("The database did not answer: %r", error)
    with suppress(*DATABASE_AWAY):
        connection.close()
    return Unavailable("The database did not answer. Try again shortly; with an idempotency key, that is always safe.")


read = Threads("read", 4)
# Apart from the readers, which must never queue behind the write lock.
write = Threads("write", 2)
