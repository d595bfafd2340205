"""Database work for coroutines. A few threads hold the connections, so a parked coroutine holds neither."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError, connection

from messaging.refusals import Unavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

DATABASE_AWAY = (OperationalError, InterfaceError)


class Threads:
    def __init__(self, name: str, count: int) -> None:
        self._executor = ThreadPoolExecutor(count, name)

    async def __call__(self, work: Callable[..., T], *args: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._executor, self._run, work, args)

    @staticmethod
    def _run(work: Callable[..., T], args: tuple[Any, ...]) -> T:
        try:
            return work(*args)
        except DATABASE_AWAY as error:
            raise unavailable(error) from error


def unavailable(error: Exception) -> Unavailable:
    """Drops this thread's connection, so that its next call connects afresh."""
    logger.error("The database did not answer: %r", error)
    connection.close()
    return Unavailable("The database did not answer. Try again shortly; with an idempotency key, that is always safe.")


read = Threads("read", 4)
# Apart from the readers, which must never queue behind the write lock.
write = Threads("write", 2)
