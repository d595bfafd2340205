"""Sends made at the same time share one request. Nothing is held back for company: a batch is what has queued."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from qhorus_client import limits
from qhorus_client.errors import ClientClosed, Invalid, Problem, QhorusError, TooLarge, TryLater, Unavailable
from qhorus_client.letters import Letter, Results, ResultsAndClaim, batch_body
from qhorus_client.models import Claimed, Page, Sent
from qhorus_client.transport import Transport, encode

# Half the server's limit, which leaves room for the brackets and commas.
BATCH_BYTES = limits.REQUEST_BYTES // 2
# How long a send stays open for an outcome or a claim. Short, because its own answer waits too.
HOLD_SECONDS = 1

_decode_sent = msgspec.json.Decoder(Sent).decode


class Outbox:
    """One batch is under way at a time, so messages are stored in the order in which they were posted."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._queue: deque[Letter] = deque()
        self._carrier: asyncio.Task[None] | None = None
        self._put_off: set[asyncio.Task[None]] = set()
        self._waiting_alone = self._draining = False
        # The letters that went in a call that waits.
        self._lent: set[Letter] = set()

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

    def take_back(self, letters: Collection[Letter]) -> list[Letter]:
        """The queued letters, to go in a call that waits, if all are among these and they would overtake nothing."""
        free = not (self._carrier or self._draining) and all(letter in letters for letter in self._queue)
        return self._take() if free else []

    async def send_with_wait(self, letter: Letter) -> None:
        """If the request is alone, sends it in a call that stays open for its outcome."""
        await asyncio.sleep(0)  # for others that are being made just now
        if not self._waiting_alone and self.take_back([letter]):
            self._waiting_alone = True
            try:
                with self._lending([letter]):
                    await self._deliver([letter], f"/messages?wait={HOLD_SECONDS}")
            finally:
                self._waiting_alone = False

    async def send_with_claim(self, batch: list[Letter], claim: dict[str, Any]) -> Page[Claimed] | None:
        """One try at both in one request. After None, the caller repeats the claim by itself."""
        body = batch_body(batch, encode({**claim, "wait": HOLD_SECONDS}))
        with suppress(QhorusError), self._lending(batch):
            answer = await self._transport.call(ResultsAndClaim, "POST", "/messages/batch", body, retry_for=0)
            self._settle(batch, answer)
            return answer.claim
        return None

    @contextmanager
    def _lending(self, batch: list[Letter]) -> Iterator[None]:
        """If the block fails or is cancelled, the letters go the usual way. Their keys make that safe."""
        self._lent.update(batch)
        try:
            yield
        except BaseException:
            self._enqueue(*batch)
            raise
        finally:
            self._lent.difference_update(batch)

    async def drain(self) -> None:
        self._draining = True
        self._queue += self._lent
        while busy := [*self._put_off, *self._start_carrier()]:
            await asyncio.wait(busy)

    def _enqueue(self, *letters: Letter) -> None:
        if not self._queue:
            # Two turns of the loop from now, which leaves one in which to take them back.
            loop = asyncio.get_running_loop()
            loop.call_soon(loop.call_soon, self._start_carrier)
        self._queue += letters

    def _start_carrier(self) -> list[asyncio.Task[None]]:
        if self._queue and self._carrier is None:
            self._carrier = self._transport.spawn(self._carry())
        return [self._carrier] if self._carrier else []

    async def _carry(self) -> None:
        try:
            while self._queue:
                if batch := self._take():
                    await self._deliver(batch)
        finally:
            self._carrier = None

    def _take(self) -> list[Letter]:
        batch: list[Letter] = []
        size, queue = 0, self._queue
        while queue and len(batch) < limits.BATCH_MESSAGES:
            if batch and size + len(queue[0].body) > BATCH_BYTES:
                break
            if not (letter := queue.popleft()).sent.done():
                batch.append(letter)
                size += len(letter.body)
        return batch

    async def _deliver(self, batch: list[Letter], path_alone: str = "/messages") -> None:
        call, retry_for = self._transport.call, self._patience(batch[-1])
        try:
            if len(batch) == 1:
                return batch[0].settle(await call(Sent, "POST", path_alone, batch[0].body, retry_for, Unavailable))
            self._settle(batch, await call(Results, "POST", "/messages/batch", batch_body(batch), retry_for))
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

    def _settle(self, batch: list[Letter], answer: Results) -> None:
        for letter, result in zip(batch, answer.results, strict=True):
            try:
                letter.settle(_decode_sent(result))
            except msgspec.ValidationError:
                self._refused(letter, msgspec.json.decode(result, type=Problem).error())

    def _patience(self, letter: Letter) -> float:
        return letter.posted_at + self._transport.retry_for - time.monotonic()

    def _refused(self, letter: Letter, error: Exception) -> None:
        if isinstance(error, TryLater) and error.retry_after < self._patience(letter):
            self._put_off.add(task := self._transport.spawn(self._post_again(letter, error)))
            task.add_done_callback(self._put_off.discard)
        else:
            letter.settle(error)

    async def _post_again(self, letter: Letter, error: QhorusError) -> None:
        """One channel's rate limit must not delay what is sent on the others."""
        await asyncio.sleep(error.retry_after or 1)
        self._enqueue(letter)
