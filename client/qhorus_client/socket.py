"""A WebSocket for small calls, which costs less than a request for each. Where there can be none, they go by HTTP."""

import asyncio
import itertools
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

import aiohttp

from qhorus_client import limits

# A proxy that refused once will most likely refuse again.
REOPEN_SECONDS = 60
CLOSING = aiohttp.ClientWSTimeout(ws_close=1)
# Those that every job makes, all safe to repeat.
PATHS = ("/messages", "/commitments/claim", "/waits/any")
Answer = tuple[int, bytes]


class Socket:
    def __init__(self, url: str, spawn: Callable[[Coroutine[Any, Any, None]], object]) -> None:
        self._url, self._spawn = url, spawn
        self._open: aiohttp.ClientWebSocketResponse | None = None
        self._next_try = 0.0
        self._numbers = itertools.count()
        self._calls: dict[int, asyncio.Future[Answer | None]] = {}

    @staticmethod
    def suits(method: str, path: str, body: bytes | None) -> bool:
        return method == "POST" and path.startswith(PATHS) and 0 < len(body or b"") < limits.FRAME_BYTES - 100

    @property
    def is_open(self) -> bool:
        return self._open is not None and not self._open.closed

    def open_soon(self, session: aiohttp.ClientSession) -> None:
        """In the background, so that no call waits for it."""
        if time.monotonic() >= self._next_try:
            self._next_try = float("inf")
            self._spawn(self._listen(session))

    async def call(self, path: str, body: bytes) -> Answer:
        socket, number = self._open, next(self._numbers)
        assert socket
        answer = self._calls[number] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(limits.SILENT_SECONDS):
                await socket.send_bytes(b"%d %b\n%b" % (number, path.encode(), body))
                if found := await answer:
                    return found
            raise aiohttp.ServerDisconnectedError
        except TimeoutError:
            self._spawn(_quietly(socket.close()))
            raise
        except asyncio.CancelledError:
            self._spawn(_quietly(socket.send_bytes(b"%d" % number)))
            raise
        finally:
            del self._calls[number]

    async def _listen(self, session: aiohttp.ClientSession) -> None:
        pause = REOPEN_SECONDS
        try:
            with suppress(aiohttp.ClientError, TimeoutError):
                async with session.ws_connect(self._url, timeout=CLOSING, max_msg_size=0) as self._open:
                    async for frame in self._open:
                        if frame.type is aiohttp.WSMsgType.BINARY:
                            self._hear(frame.data)
                            pause = 0
        finally:
            self._open, self._next_try = None, time.monotonic() + pause
            for answer in self._calls.values():
                if not answer.done():
                    answer.set_result(None)

    def _hear(self, frame: bytes) -> None:
        head, _, text = frame.partition(b"\n")
        number, status = map(int, head.split())
        if (answer := self._calls.get(number)) and not answer.done():
            answer.set_result((status, text))


async def _quietly(errand: Coroutine[Any, Any, object]) -> None:
    with suppress(aiohttp.ClientError, OSError):
        await errand
