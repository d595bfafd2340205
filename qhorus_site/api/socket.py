"""Small POST calls as frames on a WebSocket, which costs both ends less than a request for each."""

import asyncio
import io
import re
from contextlib import suppress
from functools import cached_property

from django.http import HttpRequest, QueryDict

from messaging import limits
from messaging.live.access import authenticate
from messaging.refusals import Refusal
from qhorus_site.api import handler
from qhorus_site.api.handler import ROOT, SOCKET_PATH, Receive, Scope, Send

# The caller's number for the call, then its path and body. A number alone hangs up on that call.
FRAME = re.compile(rb"([0-9]{1,20})(?: (/[!-~]*)\n(.*))?", re.DOTALL)
POLICY_VIOLATION = 1008


class Call(HttpRequest):
    """As much of a request as a view reads."""

    method = "POST"

    def __init__(self, authorization: str, target: bytes, body: bytes) -> None:
        path, _, query = target.decode().partition("?")
        self.path, self._stream = ROOT + path, io.BytesIO(body)
        self.META = {"HTTP_AUTHORIZATION": authorization, "QUERY_STRING": query}

    @cached_property
    def GET(self) -> QueryDict:  # type: ignore[override]
        return QueryDict(self.META["QUERY_STRING"])


class Socket:
    def __init__(self, authorization: str, send: Send) -> None:
        self._authorization, self._send = authorization, send
        self._calls: dict[bytes, asyncio.Task[None]] = {}

    async def serve(self, receive: Receive) -> None:
        try:
            while (event := await receive())["type"] == "websocket.receive":
                if fault := self._take(event.get("bytes") or b""):
                    return await self._send({"type": "websocket.close", "code": POLICY_VIOLATION, "reason": fault})
        finally:
            # So that a claim which nobody would hear of takes nothing.
            for call in self._calls.values():
                call.cancel()

    def _take(self, frame: bytes) -> str | None:
        if not (match := FRAME.fullmatch(frame)):
            return "Expected binary: a number of up to 20 digits, a space, an ASCII /path, a line feed and the body."
        number, target, body = match.groups()
        if target is None:
            if call := self._calls.pop(number, None):
                call.cancel()
        elif number in self._calls:
            return "That number belongs to a call that has not been answered."
        elif len(self._calls) >= limits.CALLS_PER_SOCKET:
            return f"A socket may have {limits.CALLS_PER_SOCKET:,} calls not yet answered."
        else:
            self._calls[number] = asyncio.create_task(self._answer(number, Call(self._authorization, target, body)))
        return None

    async def _answer(self, number: bytes, call: Call) -> None:
        try:
            match = handler.resolve(call.path)
            response = await match.func(call, **match.kwargs)
        except Refusal as refusal:
            response = handler.problem_response(refusal)
        frame = b"%b %d\n%b" % (number, response.status_code, response.content)
        with suppress(OSError, RuntimeError):  # the socket has just closed
            await self._send({"type": "websocket.send", "bytes": frame})
        del self._calls[number]


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    """A refused handshake can only say 403. The same call over HTTP names the cause."""
    await receive()
    if scope["path"].removesuffix("/") == SOCKET_PATH:
        with suppress(Refusal):
            authorization = handler.checked_request({**scope, "method": "GET"}).META.get("HTTP_AUTHORIZATION", "")
            await authenticate(authorization)
            await send({"type": "websocket.accept"})
            return await Socket(authorization, send).serve(receive)
    await send({"type": "websocket.close"})
