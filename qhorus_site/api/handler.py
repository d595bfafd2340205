"""A slim ASGI handler for the API. Django's own gives each request a thread, which a parked wait would keep."""

import asyncio
import io
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, MutableMapping
from contextlib import aclosing, asynccontextmanager
from functools import lru_cache
from typing import Any

from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.urls import Resolver404, ResolverMatch, get_resolver

from messaging import limits
from messaging.refusals import Internal, Invalid, NotFound, Refusal, TooLarge, quote
from qhorus_site.wire import outputs

logger = logging.getLogger(__name__)
ROOT = "/api/v1"
SOCKET_PATH = f"{ROOT}/socket"

Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[MutableMapping[str, Any]]]
Send = Callable[[MutableMapping[str, Any]], Awaitable[None]]


class Disconnected(Exception):
    pass


class Stream(HttpResponseBase):
    """A response whose chunks an async generator yields."""

    def __init__(self, chunks: Any, **options: Any) -> None:
        super().__init__(**options)
        self.chunks = chunks


def json_response(value: Any, status: int = 200, content_type: str = "application/json") -> HttpResponse:
    return HttpResponse(outputs.encode(value), content_type, status, charset="utf-8")


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    logger.error("A call failed.", exc_info=error)
    return Internal("Qhorus failed on this call, and its log has the cause.")


def problem_response(error: Exception) -> HttpResponse:
    problem = outputs.Problem.of(as_refusal(error))
    response = json_response(problem, problem.status, "application/problem+json")
    if problem.retry_after:
        response["Retry-After"] = problem.retry_after
    if problem.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    try:
        request = await read_request(scope, receive)
        match = resolve(request.path_info)
    except Disconnected:
        return
    except Refusal as refusal:
        return await respond(problem_response(refusal), send)
    async with until_disconnected(receive):
        await respond(await match.func(request, **match.kwargs), send)


def checked_request(scope: Scope, body: io.BytesIO | None = None) -> ASGIRequest:
    """Refuses a host that is not allowed."""
    try:
        request = ASGIRequest(scope, body or io.BytesIO())
        request.get_host()
    except DisallowedHost:
        raise Invalid("This server does not answer to that Host. Add it to QHORUS_ALLOWED_HOSTS.") from None
    except (ValueError, LookupError):
        raise Invalid("The query string or the Content-Type header cannot be read.") from None
    return request


async def read_request(scope: Scope, receive: Receive) -> ASGIRequest:
    """Refuses a body past the limit before reading it."""
    request = checked_request(scope, body := io.BytesIO())
    more, declared = True, int(request.META.get("CONTENT_LENGTH") or 0)
    while max(declared, body.tell()) <= limits.REQUEST_BYTES:
        if not more:
            sent_body = declared or "HTTP_TRANSFER_ENCODING" in request.META
            if sent_body and not body.tell() and "HTTP_UPGRADE" in request.META:
                # The server's HTTP parser drops such a request's body.
                raise Invalid("A call with a body cannot have an Upgrade header. Set your HTTP client to HTTP/1.1.")
            body.seek(0)
            return request
        event = await receive()
        if event["type"] == "http.disconnect":
            raise Disconnected
        body.write(event["body"])
        more = event.get("more_body", False)
    raise TooLarge(f"A request may be at most 8 MiB ({limits.REQUEST_BYTES:,} bytes). Split it into smaller ones.")


@lru_cache(maxsize=256)
def resolve(path: str) -> ResolverMatch:
    try:
        return get_resolver("qhorus_site.api.urls").resolve(path.removesuffix("/"))
    except Resolver404:
        if path.removesuffix("/") == SOCKET_PATH:
            raise Invalid("This is a WebSocket. A proxy must pass on the Upgrade and Connection headers.") from None
        raise NotFound(f"There is no call at {quote(path)}. /api/docs lists them.") from None


@asynccontextmanager
async def until_disconnected(receive: Receive) -> AsyncIterator[None]:
    """Cancels the block if the caller hangs up, so that a claim which nobody would hear of takes nothing."""

    async def watch() -> None:
        await receive()
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if not limit.expired():
            raise


async def respond(response: HttpResponseBase, send: Send) -> None:
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    body = response.content if isinstance(response, HttpResponse) else b""
    if body:
        headers.append((b"content-length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    if isinstance(response, Stream):
        async with aclosing(response.chunks) as chunks:
            async for chunk in chunks:
                await send({"type": "http.response.body", "body": chunk, "more_body": True})
    await send({"type": "http.response.body", "body": body})
