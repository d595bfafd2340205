"""Sends made at the same time share one request. Nothing is held back for company: a batch is what has queued."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Coroutine
from typing import Any

import msgspec

from qhorus_client import limits
from qhorus_client.errors import ClientClosed, Invalid, Problem, QhorusError, TooLarge, TryLater, Unavailable
from qhorus_client.models import Page, Sent
from qhorus_client.transport import Transport, encode

# Half the server's limit, which leaves room for the brackets and commas.
BATCH_BYTES = limits.REQUEST_BYTES // 2
# How long a lone request stays open for its outcome, before it joins the shared waits.
LONE_WAIT_SECONDS = 1

_Results = Page[msgspec.Raw]
_decode_sent = msgspec.json.Decoder(Sent).decode


class Letter:
    """One message on its way. It is encoded at once, so later changes to its data do not reach it."""

    __slots__ = ("body", "posted_at", "sent", "wants_outcome")

    def __init__(self, body: bytes) -> None:
        self.body, self.posted_at, self.wants_outcome = body, time.monotonic(), False
        self.sent: asyncio.Future[Sent] = asyncio.get_running_loop().create_future()

    def settle(self, result: Sent | Exception) -> None:
        if self.sent.done():
            return
        if isinstance(result, Exception):
            self.sent.set_exception(result)
        else:
            self.sent.set_result(result)


class Outbox:
    """One batch is under way at a time, so messages are stored in the order in which they were posted."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._queue: deque[Letter] = deque()
        self._carrier: asyncio.Task[None] | None = None
        self._errands: set[asyncio.Task[None]] = set()

    def seal(self, fields: dict[str, Any]) -> bytes:
        if isinstance(deadline := fields.get("deadline"), float) and not math.isfinite(deadline):
            raise Invalid("deadline: must be a finite number of seconds.")  # JSON would make it null
        if fields.get("idempotency_key") is None:
            fields["idempotency_key"] = self._transport.new_key()
        return encode(fields)

    def post(self, body: bytes) -> Letter:
        if self._transport.closed:
            raise ClientClosed
        letter = Letter(body)
        self._enqueue(letter)
        return letter

    def send(self, fields: dict[str, Any]) -> asyncio.Future[Sent]:
        return self.post(self.seal(fields)).sent

    async def drain(self) -> None:
        while busy := [*self._errands, *filter(None, [self._carrier])]:
            await asyncio.wait(busy)

    def _enqueue(self, letter: Letter) -> None:
        self._queue.append(letter)
        if self._carrier is None:
            self._carrier = self._transport.spawn(self._carry())

    def _aside(self, errand: Coroutine[Any, Any, None]) -> None:
        """For what would hold up the messages behind it."""
        task = self._transport.spawn(errand)
        self._errands.add(task)
        task.add_done_callback(self._errands.discard)

    async def _carry(self) -> None:
        try:
            while self._queue:
                batch = self._take()
                if len(batch) == 1 and batch[0].wants_outcome and not self._queue and not self._errands:
                    self._aside(self._deliver(batch, f"/messages?wait={LONE_WAIT_SECONDS}"))
                elif batch:
                    await self._deliver(batch)
        finally:
            self._carrier = None

    def _take(self) -> list[Letter]:
        batch: list[Letter] = []
        size, queue = 0, self._queue
        while queue and len(batch) < limits.BATCH_MESSAGES:
            if batch and size + len(queue[0].body) > BATCH_BYTES:
                break
            if not (letter := queue.popleft()).sent.cancelled():
                batch.append(letter)
                size += len(letter.body)
        return batch

    async def _deliver(self, batch: list[Letter], path_alone: str = "/messages") -> None:
        call, retry_for = self._transport.call, self._patience(batch[-1])
        try:
            if len(batch) == 1:
                return batch[0].settle(await call(Sent, "POST", path_alone, batch[0].body, retry_for, Unavailable))
            body = b'{"messages":[%b]}' % b",".join([letter.body for letter in batch])
            page = await call(_Results, "POST", "/messages/batch", body, retry_for)
            for letter, result in zip(batch, page.results, strict=True):
                try:
                    letter.settle(_decode_sent(result))
                except msgspec.ValidationError:
                    self._refused(letter, msgspec.json.decode(result, type=Problem).error())
        except Exception as error:
            if len(batch) == 1:
                self._refused(batch[0], error)
            elif isinstance(error, Invalid | TooLarge):
                # One message made the whole request unreadable, or a proxy takes less than the server does.
                await self._deliver(batch[: len(batch) // 2])
                await self._deliver(batch[len(batch) // 2 :])
            else:
                for letter in batch:
                    letter.settle(error)

    def _patience(self, letter: Letter) -> float:
        return letter.posted_at + self._transport.retry_for - time.monotonic()

    def _refused(self, letter: Letter, error: Exception) -> None:
        if isinstance(error, TryLater) and error.retry_after < self._patience(letter):
            self._aside(self._post_again(letter, error))
        else:
            letter.settle(error)

    async def _post_again(self, letter: Letter, error: QhorusError) -> None:
        """One channel's rate limit must not delay what is sent on the others."""
        await asyncio.sleep(error.retry_after or 1)
        self._enqueue(letter)
