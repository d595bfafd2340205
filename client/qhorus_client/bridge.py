"""An event loop on a thread of its own, on which blocking callers run the async client."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from typing import Any, TypeVar

from qhorus_client.errors import ClientClosed

T = TypeVar("T")


class Bridge:
    def __init__(self) -> None:
        self._process = os.getpid()
        self._loop = asyncio.new_event_loop()
        self._closing, self._closed, self._lock = asyncio.Event(), False, threading.RLock()
        self._thread = threading.Thread(target=self._serve, name="qhorus-client", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        # On its way out the runner cancels what is left, which releases every blocked caller.
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())

    def start(self, call: Callable[..., Awaitable[T]], /, *args: Any, **kwargs: Any) -> Future[T]:
        async def on_loop() -> T:
            return await call(*args, **kwargs)

        if os.getpid() != self._process:
            raise ClientClosed("A client does not survive a fork. Make one in each process.")
        with self._lock:
            if self._closed:
                raise ClientClosed
            return asyncio.run_coroutine_threadsafe(on_loop(), self._loop)

    def run(self, call: Callable[..., Awaitable[T]], /, *args: Any, **kwargs: Any) -> T:
        future = self.start(call, *args, **kwargs)
        try:
            return future.result()
        except CancelledError:
            raise ClientClosed from None
        finally:
            future.cancel()  # after Ctrl-C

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


async def _next(items: AsyncGenerator[T, None]) -> list[T]:
    async for item in items:
        return [item]
    return []
