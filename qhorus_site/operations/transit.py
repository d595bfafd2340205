"""Bounds the memory that large requests and answers hold, however many arrive and however slowly they are read."""

from collections import Counter
from collections.abc import Awaitable, Callable, MutableMapping
from contextlib import suppress
from typing import Any

from messaging import limits
from messaging.live.access import authenticate
from messaging.refusals import NotAuthenticated, RateLimited, TryLater, Unavailable
from qhorus_site.api.handler import Receive, Scope, Send, problem_response, respond

Event = MutableMapping[str, Any]

# Up to this, a body costs about what its connection does, and is not counted.
SMALL = 16 * 1024
_held: Counter[str | None] = Counter()


class Transit:
    """One request's bytes, charged to its agent until the request ends. Callers with no key share one account."""

    held = 0
    agent: str | None = None
    _received = 0
    _large_answer = False

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._scope, self._receive, self._send = scope, receive, send

    async def receive(self) -> Event:
        event = await self._receive()
        self._received += len(event.get("body", b""))
        if self._received > max(SMALL, self.held):
            await self._hold(self._received - self.held)
        return event

    async def send(self, event: Event) -> None:
        if "headers" in event and (size := int(dict(event["headers"]).get(b"content-length", 0))) > SMALL:
            await self._hold(size)
            self._large_answer = True
        elif self._large_answer and not event.get("more_body"):
            # uvicorn buffers what it is given, and waits for the reader only before the next piece.
            await self._send({**event, "more_body": True})
            event = {"type": "http.response.body"}
        await self._send(event)

    async def _hold(self, size: int) -> None:
        if not self.held:
            header = dict(self._scope["headers"]).get(b"authorization", b"")
            with suppress(NotAuthenticated):
                self.agent = (await authenticate(header.decode("latin-1"))).name
        if _held[self.agent] >= limits.TRANSIT_BYTES_PER_AGENT:
            most = limits.TRANSIT_BYTES_PER_AGENT // limits.MIB
            raise RateLimited(f"An agent may have {most} MiB of requests and answers in transit. Slow down.")
        if _held.total() >= limits.TRANSIT_BYTES:
            raise Unavailable("This server has more in transit than it can hold. Try again shortly.")
        _held[self.agent] += size
        self.held += size


async def metered(
    application: Callable[[Scope, Receive, Send], Awaitable[None]], scope: Scope, receive: Receive, send: Send
) -> None:
    transit = Transit(scope, receive, send)
    try:
        # Only a read's answer can be refused: any other may report something that was stored.
        await application(scope, transit.receive, transit.send if scope["method"] == "GET" else send)
    except TryLater as refusal:
        await respond(problem_response(refusal), send)
    finally:
        if transit.held:
            _held[transit.agent] -= transit.held
