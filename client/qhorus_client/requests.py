"""The requester's handle on a QUERY or COMMAND."""

import asyncio
from collections.abc import Generator
from contextlib import suppress
from typing import Any

from qhorus_client.durations import timeout_seconds
from qhorus_client.letters import Letter
from qhorus_client.link import Link
from qhorus_client.models import Advisory, Commitment, Deadline, Duration, Outcome, Sent
from qhorus_client.outbox import HOLD_SECONDS
from qhorus_client.transport import encode, with_query


class RequestFacts:
    def __init__(self, commitment: Commitment) -> None:
        # As it stood when this handle was made.
        self.commitment = commitment

    @property
    def id(self) -> int:
        """Keep this to find the request again, with `request(id)`."""
        return self.commitment.chain_id

    @property
    def correlation_id(self) -> str | None:
        return self.commitment.correlation_id

    @property
    def advisories(self) -> list[Advisory]:
        return self.commitment.advisories

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} to {self.commitment.target}>"


class AsyncRequest(RequestFacts):
    """A stored request."""

    def __init__(self, link: Link, commitment: Commitment) -> None:
        super().__init__(commitment)
        self._link = link

    async def wait(self, timeout: Duration | None = None) -> Outcome:
        """Returns when the request ends or needs input, or as `pending` after `timeout` seconds."""
        if (timeout := timeout_seconds(timeout)) is None:
            return await self._link.waits.outcome(self.id)
        if timeout > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    return await self._link.waits.outcome(self.id)
        return await self._link.transport.call(
            Outcome, "GET", with_query("/waits/reply", commitment_id=self.id, wait=0)
        )

    async def cancel(self, reason: str | None = None) -> Outcome:
        """If the request has already ended, this returns its real outcome."""
        body = encode({"commitment_id": self.id, "reason": reason})
        return await self._link.transport.call(Outcome, "POST", "/waits/cancel", body)

    async def extend(self, deadline: Deadline) -> Commitment:
        """Sets a new deadline. A duration counts from now."""
        body = encode({"deadline": deadline})
        return await self._link.transport.call(Commitment, "POST", f"/commitments/{self.id}/extend", body)

    async def nudge(self, content: str | None = None) -> Sent:
        """Sends the obligor a note that changes nothing."""
        return await self._link.outbox.send({"type": "STATUS", "commitment_id": self.id, "content": content})


class Sending:
    """A request on its way. Await it for the stored request, or await its `wait()` for the outcome.

    A caller that gives up does not stop the send, and can await it again to cancel the request.
    """

    __slots__ = ("_letter", "_link")

    def __init__(self, link: Link, letter: Letter) -> None:
        self._link, self._letter = link, letter

    def __await__(self) -> Generator[Any, None, AsyncRequest]:
        sent = yield from asyncio.shield(self._letter.sent).__await__()
        assert sent.commitment
        return AsyncRequest(self._link, sent.commitment)

    async def wait(self, timeout: Duration | None = None) -> Outcome:
        """As `AsyncRequest.wait`. A lone request is sent and answered in one round trip."""
        letter, clock = self._letter, asyncio.get_running_loop().time
        began, fresh, timeout = clock(), not letter.sent.done(), timeout_seconds(timeout)
        if fresh and (timeout is None or timeout >= HOLD_SECONDS):
            await self._link.outbox.send_with_wait(letter)
        outcome = (await asyncio.shield(letter.sent)).outcome
        if fresh and outcome and outcome.status != "pending":
            return outcome
        return await (await self).wait(None if timeout is None else began + timeout - clock())
