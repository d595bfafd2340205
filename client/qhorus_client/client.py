"""The client for asyncio."""

import asyncio
import inspect
from collections.abc import AsyncGenerator, Iterable
from typing import Any, Self, Unpack

from qhorus_client import limits, sigterm
from qhorus_client.durations import timeout_seconds
from qhorus_client.errors import ClientClosed, Invalid, QhorusError
from qhorus_client.jobs import Result
from qhorus_client.link import Link
from qhorus_client.models import (
    Agent,
    Commitment,
    Duration,
    Me,
    Message,
    MessageType,
    Outcome,
    Page,
    RequestFields,
    SendFields,
    Sent,
)
from qhorus_client.requests import AsyncRequest, RequestFacts, Sending
from qhorus_client.transport import Transport, encode, with_query
from qhorus_client.worker import Function, Worker, WorkOptions

DEFAULT_RETRY_SECONDS = 60
LOOKS_AT_ONCE = 16


class AsyncQhorus:
    """One agent's connection to a site. Share it among tasks: calls made at the same time share requests."""

    def __init__(
        self, url: str | None = None, key: str | None = None, retry_for: float = DEFAULT_RETRY_SECONDS
    ) -> None:
        """By default, `QHORUS_URL` and `QHORUS_API_KEY`. A call is retried for `retry_for` seconds."""
        self._link = Link(Transport(url, key, retry_for))
        self._call = self._link.transport.call
        self._stopping = asyncio.Event()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Delivers what has been sent, then ends all waits and workers."""
        await self._link.close()

    # Requests

    def command(self, target: str | None, content: str | None = None, **fields: Unpack[RequestFields]) -> Sending:
        """Asks an agent, "capability:<tag>" or "staff" to do something."""
        return self._request({"type": "COMMAND", "target": target, "content": content, **fields})

    def query(self, target: str | None, content: str | None = None, **fields: Unpack[RequestFields]) -> Sending:
        """Asks an agent, "capability:<tag>" or "staff" for an answer."""
        return self._request({"type": "QUERY", "target": target, "content": content, **fields})

    def _request(self, fields: dict[str, Any]) -> Sending:
        outbox = self._link.outbox
        return Sending(self._link, outbox.post(outbox.seal(fields)))

    async def fan_out(
        self, target: str | None, items: Iterable[Any], type: MessageType = "COMMAND", **fields: Unpack[RequestFields]
    ) -> list[AsyncRequest]:
        """Sends a request for each item, all in one conversation. Text is content, and anything else is data."""
        if isinstance(items, str | bytes | dict) or type.upper() not in ("COMMAND", "QUERY"):
            raise Invalid("fan_out takes a list of items, and sends each as a COMMAND or a QUERY.")
        outbox, key = self._link.outbox, fields.get("idempotency_key")
        shared: dict[str, Any] = {"type": type, "target": target, **fields}
        if all(fields.get(name) is None for name in ("correlation_id", "commitment_id", "in_reply_to")):
            shared["correlation_id"] = key or self._link.transport.new_key()
        bodies = []
        for number, (content, data) in enumerate(map(Result.of, items)):
            if data is not None and fields.get("data") is not None:
                raise Invalid("fan_out: an item that is not text becomes the data, so data= cannot be given too.")
            own = {"content": content, "idempotency_key": key and f"{key}:{number}"}
            bodies.append(outbox.seal(shared | own | ({} if data is None else {"data": data})))
        results = await asyncio.gather(*[Sending(self._link, outbox.post(b)) for b in bodies], return_exceptions=True)
        stored = [result for result in results if isinstance(result, AsyncRequest)]
        for error in results:
            if isinstance(error, BaseException):
                if isinstance(error, QhorusError):
                    error.stored = [request.id for request in stored]
                raise error
        return stored

    async def wait_all(self, requests: Iterable[RequestFacts], timeout: Duration | None = None) -> list[Outcome]:
        """An outcome for each request, in order, once all have ended, one needs input, or `timeout` seconds pass."""
        handles = [AsyncRequest(self._link, request.commitment) for request in requests]
        found: dict[int, Outcome] = {}
        outcomes = self.as_completed(handles)
        try:
            async with asyncio.timeout(timeout_seconds(timeout)):
                async for outcome in outcomes:
                    found[outcome.commitment.chain_id] = outcome
                    if outcome.status == "input_required":
                        break
        except TimeoutError:
            pass
        finally:
            await outcomes.aclose()
        rest = [handle for handle in handles if handle.id not in found]
        for start in range(0, len(rest), LOOKS_AT_ONCE):
            for outcome in await asyncio.gather(*[handle.wait(0) for handle in rest[start : start + LOOKS_AT_ONCE]]):
                found[outcome.commitment.chain_id] = outcome
        return [found[handle.id] for handle in handles]

    async def as_completed(self, requests: Iterable[RequestFacts]) -> AsyncGenerator[Outcome, None]:
        """Yields each request's outcome once, as it ends or needs input."""
        waits = [self._link.waits.outcome(request.id) for request in requests]
        ready: asyncio.Queue[asyncio.Future[Outcome]] = asyncio.Queue()
        for wait in waits:
            wait.add_done_callback(ready.put_nowait)
        try:
            for _ in waits:
                yield (await ready.get()).result()
        finally:
            for wait in waits:
                wait.cancel()

    async def request(self, id: int) -> AsyncRequest:
        """Finds a request again, by its id or that of any commitment in its chain."""
        return AsyncRequest(self._link, await self.commitment(id))

    async def pending(self) -> list[AsyncRequest]:
        """This agent's requests that have not ended, newest first."""
        found: list[Commitment] = []
        while True:
            path = with_query("/waits", limit=limits.PAGE_ROWS, before=found[-1].id if found else None)
            page = await self._call(Page[Commitment], "GET", path)
            found += page.results
            if not page.next:
                return [AsyncRequest(self._link, commitment) for commitment in found]

    # Work

    async def work(self, function: Function, **options: Unpack[WorkOptions]) -> None:
        """Calls `function` with each job until SIGTERM, `stop()` or `max_jobs`, then finishes what it holds.

        The function's return value is the DONE or RESPONSE, and its exception the FAILURE or DECLINE.
        """
        if not is_async(function):
            raise TypeError("AsyncQhorus.work takes an `async def` function. Use Qhorus.work for a blocking one.")
        loop = asyncio.get_running_loop()
        with sigterm.calling(lambda: loop.call_soon_threadsafe(self.stop)):
            await Worker(self._link, function, self._stopping, **options).run()
        if self._link.transport.closed:
            raise ClientClosed

    def stop(self) -> None:
        """This client's workers take no more jobs, and return once they have finished those that they hold."""
        self._stopping.set()

    # Messages

    async def send(self, type: MessageType, content: str | None = None, **fields: Unpack[SendFields]) -> Sent:
        """Sends a message of any type."""
        return await self._link.outbox.send({"type": type, "content": content, **fields})

    async def reply(
        self, to: Message | Commitment, type: MessageType, content: str | None = None, **fields: Unpack[SendFields]
    ) -> Sent:
        """Replies on exactly this commitment, or on the one that this message opened or meant."""
        fields["commitment_id"] = to.id if isinstance(to, Commitment) else to.commitment_id
        if isinstance(to, Message):
            fields.setdefault("in_reply_to", to.id)
        return await self.send(type, content, **fields)

    async def answer(self, outcome: Outcome, content: str | None = None, data: Any = None) -> Sent:
        """Answers the question of an `input_required` outcome."""
        if outcome.status != "input_required" or outcome.reply is None:
            raise Invalid(f"This outcome is {outcome.status}, and holds no question to answer.")
        return await self.send("RESPONSE", content, data=data, commitment_id=outcome.reply.commitment_id)

    async def report(self, /, **telemetry: Any) -> Sent:
        """Records `tool_name`, `duration_ms`, `token_count`, `context_window_pct` or others, as an EVENT."""
        return await self.send("EVENT", telemetry=telemetry)

    def inbox(self, after: int | None = None, follow: bool = True) -> AsyncGenerator[Message, None]:
        """What concerns this agent, oldest first, from `after` or the bookmark. With `follow` it waits for more."""
        return self._read("/inbox", after, follow)

    def messages(
        self,
        *,
        channel: str | None = None,
        correlation_id: str | None = None,
        chain_id: int | None = None,
        include_events: bool = False,
        after: int = 0,
        follow: bool = False,
    ) -> AsyncGenerator[Message, None]:
        """The messages of a channel, conversation or chain, oldest first."""
        selection = {"channel": channel, "correlation_id": correlation_id, "chain_id": chain_id}
        return self._read("/messages", after, follow, include_events=include_events, **selection)

    async def _read(self, path: str, after: int | None, follow: bool, **query: Any) -> AsyncGenerator[Message, None]:
        query |= {"limit": limits.PAGE_ROWS, "wait": limits.POLL_SECONDS if follow else 0}
        while True:
            page = await self._call(Page[Message], "GET", with_query(path, after=after, **query))
            for message in page.results:
                yield message
            if not (follow or page.results):
                return
            after = page.cursor

    async def bookmark(self, cursor: int) -> None:
        """Has the inbox start after the message with this id, from now on."""
        await self._call(dict, "PUT", "/inbox/bookmark", encode({"cursor": cursor}))

    # Look-ups

    async def me(self) -> Me:
        """What this agent owes or may take, what it is owed, and its bookmark."""
        return await self._call(Me, "GET", "/me")

    async def agents(self) -> list[Agent]:
        return (await self._call(Page[Agent], "GET", "/agents")).results

    async def commitment(self, id: int) -> Commitment:
        return await self._call(Commitment, "GET", f"/commitments/{int(id)}")

    async def api(self, /, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Any other call under /api/v1, as plain JSON. Only a GET is retried."""
        path = with_query(f"/{path.lstrip('/')}", **query) if query else f"/{path.lstrip('/')}"
        retry_for = None if method.upper() == "GET" else 0
        return await self._call(object, method, path, None if body is None else encode(body), retry_for)


def is_async(function: object) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
