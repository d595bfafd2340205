"""An event loop on a thread of its own, on which blocking callers run the async client."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

from qhorus_client.errors import ClientClosed

T = TypeVar("T")


class Call(Generic[T]):
    """A task on the loop, for a thread to wait on. A `concurrent.futures.Future` costs several times as much."""

    def __init__(self) -> None:
        self._ended = False
        self._bell: SimpleQueue[object] = SimpleQueue()

    def begin(self, call: Callable[..., Awaitable[T]], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        async def on_loop() -> T:
            return await call(*args, **kwargs)

        self._task = asyncio.create_task(on_loop())
        self._task.add_done_callback(self._end)

    def _end(self, task: asyncio.Task[T]) -> None:
        self._ended = True
        # Reading the exception keeps asyncio from logging one that nobody waits for.
        self._bell.put(task.cancelled() or task.exception())

    def cancel(self) -> None:
        self._task.cancel()

    def result(self) -> T:
        if not self._ended:
            self._bell.get()
        if self._task.cancelled():
            raise ClientClosed
        return self._task.result()


class Bridge:
    def __init__(self) -> None:
        self._process = os.getpid()
        self._loop = _new_loop()
        self._closing, self._closed, self._lock = asyncio.Event(), False, threading.RLock()
        self._thread = threading.Thread(target=self._serve, name="qhorus-client", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        # On its way out the runner cancels what is left, which releases every blocked caller.
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())

    def start(self, call: Callable[..., Awaitable[T]], /, *args: Any, **kwargs: Any) -> Call[T]:
        if os.getpid() != self._process:
            raise ClientClosed("A client does not survive a fork. Make one in each process.")
        started: Call[T] = Call()
        with self._lock:
            if self._closed:
                raise ClientClosed
            self._loop.call_soon_threadsafe(started.begin, call, args, kwargs)
        return started

    def run(self, call: Callable[..., Awaitable[T]], /, *args: Any, **kwargs: Any) -> T:
        started = self.start(call, *args, **kwargs)
        try:
            return started.result()
        except BaseException:
            self.soon(started.cancel)  # after Ctrl-C
            raise

    def iterate(self, items: AsyncGenerator[T, None]) -> Iterator[T]:
        try:
            while found := self.run(_next, items):
                yield found[0]
        finally:
            with suppress(ClientClosed):
                self.start(items.aclose)

    def soon(self, call: Callable[[], object]) -> None:
        with self._lock:
            if not self._closed:
                self._loop.call_soon_threadsafe(call)

    def close(self) -> None:
        with self._lock:
            self.soon(self._closing.set)
            self._closed = True
        self._thread.join()


def _new_loop() -> asyncio.AbstractEventLoop:
    # uvloop takes a third off a call's cost. It is not made for Windows, and never yields to other green threads.
    if sys.platform == "win32" or "gevent" in sys.modules or "eventlet" in sys.modules:
        return asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


async def _next(items: AsyncGenerator[T, None]) -> list[T]:
    async for item in items:
        return [item]
    return []
