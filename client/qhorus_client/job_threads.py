"""The threads on which a blocking worker's functions run."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

Errand = tuple[Callable[[], Any], asyncio.Future[Any]]


class JobThreads:
    """Daemons, since an executor's would keep the process alive for jobs that it has abandoned."""

    def __init__(self) -> None:
        self._errands: SimpleQueue[Errand | None] = SimpleQueue()
        self._started = self._busy = 0

    async def run(self, function: Callable[[], Any]) -> Any:
        self._busy += 1
        try:
            if self._busy > self._started:
                threading.Thread(target=self._work, name="qhorus-job", daemon=True).start()
                self._started += 1
            self._errands.put((function, outcome := asyncio.get_running_loop().create_future()))
            return await outcome
        finally:
            self._busy -= 1

    def close(self) -> None:
        self._errands.put(None)

    def _work(self) -> None:
        while errand := self._errands.get():
            _carry_out(*errand)
        self.close()  # for the next thread


def _carry_out(function: Callable[[], Any], outcome: asyncio.Future[Any]) -> None:
    settle: Callable[[Any], None] = outcome.set_exception
    try:
        value, settle = function(), outcome.set_result
    except BaseException as error:
        # asyncio cannot carry a StopIteration, and a SystemExit would end the loop with every job on it.
        value = error
        if isinstance(error, StopIteration) or not isinstance(error, Exception):
            value = RuntimeError(f"the function raised {error!r}")
            value.__cause__ = error
    with suppress(RuntimeError):  # the loop has closed
        outcome.get_loop().call_soon_threadsafe(lambda: None if outcome.done() else settle(value))
