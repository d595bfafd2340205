"""HTTP, with retries."""

import asyncio
import itertools
import json
import logging
import os
import random
import time
from collections.abc import Callable, Coroutine
from functools import cache
from typing import Any, TypeVar, cast
from urllib.parse import urlencode, urlsplit

import aiohttp
import msgspec

from qhorus_client import limits
from qhorus_client.errors import (
    ClientClosed,
    Invalid,
    NotAuthenticated,
    Problem,
    QhorusError,
    ServerError,
    TooLarge,
    TryLater,
    Unavailable,
)
from qhorus_client.socket import Socket

T = TypeVar("T")
logger = logging.getLogger("qhorus_client")

DEFAULT_URL = "http://127.0.0.1:8000"
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.05, 2
TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=limits.SILENT_SECONDS)


def encode(value: Any) -> bytes:
    try:
        try:
            body = msgspec.json.encode(value)
        except UnicodeEncodeError:
            # A lone surrogate, as in a tool's undecodable output. Escaped, it reaches the server, which replaces it.
            body = json.dumps(msgspec.to_builtins(value)).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise Invalid(f"This cannot be sent as JSON: {error}") from None
    if len(body) > limits.REQUEST_BYTES:
        raise TooLarge(f"This comes to {len(body):,} bytes, and a message holds at most 1 MiB.")
    return body


def with_query(path: str, **query: Any) -> str:
    return f"{path}?{urlencode({name: value for name, value in query.items() if value is not None})}"


_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(msgspec.json.Decoder)


class Transport:
    def __init__(self, url: str | None, key: str | None, retry_for: float) -> None:
        self.url = _site_url(url or os.environ.get("QHORUS_URL") or DEFAULT_URL)
        key = (os.environ.get("QHORUS_API_KEY", "") if key is None else key).strip()
        if not (key and key.isascii() and key.isprintable()):
            raise NotAuthenticated("Set QHORUS_API_KEY, or pass key=, to a key that the create_agent command printed.")
        self.retry_for = retry_for
        self.closed = False
        self._headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        self._session: aiohttp.ClientSession | None = None
        self._socket = Socket(f"{self.url}/api/v1/socket", self.spawn)
        self._tasks: set[asyncio.Task[Any]] = set()
        # Keys that rise sit side by side in the server's index.
        self._key_prefix, self._key_numbers = f"{int(time.time()):x}{os.urandom(10).hex()}", itertools.count()

    def new_key(self) -> str:
        return f"{self._key_prefix}-{next(self._key_numbers):08x}"

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that ends when the client closes, if not before."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def call(
        self,
        shape: type[T],
        method: str,
        path: str,
        body: bytes | None = None,
        retry_for: float | None = None,
        retry_on: type[TryLater] = TryLater,
    ) -> T:
        """Repeats the call while the server is away or busy, so it must be one that is safe to repeat."""
        pause, give_up = FIRST_PAUSE_SECONDS, None
        while True:
            try:
                return await self._call_once(shape, method, path, body)
            except retry_on as error:
                if self.closed:
                    raise ClientClosed from None
                now = time.monotonic()
                give_up = give_up or now + (self.retry_for if retry_for is None else retry_for)
                if now + error.retry_after >= give_up:
                    raise
                if pause == FIRST_PAUSE_SECONDS:
                    logger.warning("%s Retrying.", error)
                await asyncio.sleep(min(error.retry_after + pause * random.uniform(0.5, 1), give_up - now))
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    async def _call_once(self, shape: type[T], method: str, path: str, body: bytes | None) -> T:
        session, url, small = self._connect(), f"{self.url}/api/v1{path}", Socket.suits(method, path, body)
        try:
            if body and small and self._socket.is_open:
                (status, text), response = await self._socket.call(path, body), None
            else:
                async with session.request(method, url, data=body, allow_redirects=False) as response:
                    status, text = response.status, await response.read()
        except aiohttp.ClientSSLError as error:
            raise ServerError(f"No secure connection to {self.url}: {error}") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"No answer from {self.url} ({str(error) or type(error).__name__}).") from None
        if status >= 300:
            raise self._refusal(status, text, response)
        if small and not self.closed:
            self._socket.open_soon(session)
        try:
            return cast(T, _decoder(shape).decode(text or b"null"))
        except msgspec.DecodeError as error:
            raise ServerError(f"{url} did not answer as Qhorus does ({error}). Is the address right?") from None

    def _refusal(self, status: int, text: bytes, response: aiohttp.ClientResponse | None) -> QhorusError:
        try:
            return msgspec.json.decode(text, type=Problem).error()
        except msgspec.DecodeError:
            reason = f" {response.reason}" if response else ""
            moved = f", pointing to {to}" if response and (to := response.headers.get("Location")) else ""
            return Problem(status, f"{self.url} answered {status}{reason}{moved}.").error()

    def _connect(self) -> aiohttp.ClientSession:
        if self.closed:
            raise ClientClosed
        if self._session is None:
            self._session = aiohttp.ClientSession(
                # No limit, or long polls could hold every connection while a send waits for one.
                connector=aiohttp.TCPConnector(limit=0),
                headers=self._headers,
                skip_auto_headers=("Accept", "Accept-Encoding"),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=TIMEOUT,
            )
        return self._session

    async def close(self) -> None:
        self.closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._session:
            await self._session.close()


def _site_url(given: str) -> str:
    url = given.strip().rstrip("/").removesuffix("/api/v1")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or any(mark in url for mark in "@?# "):
        raise Invalid(f"QHORUS_URL, or url=, must be the site's address alone, such as {DEFAULT_URL}.")
    return url
