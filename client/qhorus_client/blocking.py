"""The blocking face. Each method runs its namesake of the async client, and holds no logic of its own."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from qhorus_client import sigterm
from qhorus_client.bridge import Bridge
from qhorus_client.client import DEFAULT_RETRY_SECONDS, AsyncQhorus, is_async
from qhorus_client.errors import ClientClosed
from qhorus_client.job_threads import JobThreads
from qhorus_client.jobs import AsyncJob, JobFacts
from qhorus_client.models import Commitment, Duration, MessageType, Outcome, RequestFields
from qhorus_client.requests import AsyncRequest, RequestFacts
from qhorus_client.transport import logger
from qhorus_client.worker import WorkOptions

P = ParamSpec("P")
T = TypeVar("T")
U = TypeVar("U")


def _face(
    method: Callable[Concatenate[Any, P], Awaitable[T]], finish: Callable[[Bridge, T], U]
) -> Callable[Concatenate[Any, P], U]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> U:
        return finish(self._bridge, self._bridge.run(method, self._async, *args, **kwargs))

    return call


def _blocking(method: Callable[Concatenate[Any, P], Awaitable[T]]) -> Callable[Concatenate[Any, P], T]:
    return _face(method, lambda _, result: result)


def _iterating(
    method: Callable[Concatenate[Any, P], AsyncGenerator[T, None]],
) -> Callable[Concatenate[Any, P], Iterator[T]]:
    @wraps(method)
    def call(self: Any, /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        bridge: Bridge = self._bridge
        return bridge.iterate(method(self._async, *args, **kwargs))

    return call


class Request(RequestFacts):
    """A stored request."""

    def __init__(self, bridge: Bridge, request: AsyncRequest) -> None:
        super().__init__(request.commitment)
        self._bridge, self._async = bridge, request

    wait = _blocking(AsyncRequest.wait)
    cancel = _blocking(AsyncRequest.cancel)
    extend = _blocking(AsyncRequest.extend)
    nudge = _blocking(AsyncRequest.nudge)


def _requests(bridge: Bridge, requests: Iterable[AsyncRequest]) -> list[Request]:
    return [Request(bridge, request) for request in requests]


class Job(JobFacts):
    def __init__(self, bridge: Bridge, job: AsyncJob) -> None:
        self._bridge, self._async = bridge, job
        self.request, self.handoffs = job.request, job.handoffs

    @property
    def commitment(self) -> Commitment:  # type: ignore[override]
        return self._async.commitment

    wait_closed = _blocking(AsyncJob.wait_closed)
    progress = _blocking(AsyncJob.progress)
    ask = _blocking(AsyncJob.ask)
    report = _blocking(AsyncJob.report)
    decline = _blocking(AsyncJob.decline)
    hand_off = _blocking(AsyncJob.hand_off)


class Qhorus:
    """One agent's connection to a site. Share it among threads: calls made at the same time share requests."""

    def __init__(
        self, url: str | None = None, key: str | None = None, retry_for: float = DEFAULT_RETRY_SECONDS
    ) -> None:
        """By default, `QHORUS_URL` and `QHORUS_API_KEY`. A call is retried for `retry_for` seconds."""
        self._async = AsyncQhorus(url, key, retry_for)
        self._bridge = Bridge()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Delivers what has been sent, then ends all waits and workers."""
        try:
            with suppress(ClientClosed):
                self._bridge.run(self._async.close)
        finally:
            self._bridge.close()

    command = _face(AsyncQhorus.command, Request)
    query = _face(AsyncQhorus.query, Request)
    request = _face(AsyncQhorus.request, Request)
    pending = _face(AsyncQhorus.pending, _requests)
    send = _blocking(AsyncQhorus.send)
    reply = _blocking(AsyncQhorus.reply)
    answer = _blocking(AsyncQhorus.answer)
    report = _blocking(AsyncQhorus.report)
    inbox = _iterating(AsyncQhorus.inbox)
    messages = _iterating(AsyncQhorus.messages)
    bookmark = _blocking(AsyncQhorus.bookmark)
    me = _blocking(AsyncQhorus.me)
    agents = _blocking(AsyncQhorus.agents)
    commitment = _blocking(AsyncQhorus.commitment)
    api = _blocking(AsyncQhorus.api)

    # These make a list first: a generator that calls the client would block the loop that it needs.

    def fan_out(
        self, target: str | None, items: Iterable[Any], type: MessageType = "COMMAND", **fields: Unpack[RequestFields]
    ) -> list[Request]:
        """Sends a request for each item, all in one conversation. Text is content, and anything else is data."""
        listed = list(items) if isinstance(items, Iterator) else items
        return _requests(self._bridge, self._bridge.run(self._async.fan_out, target, listed, type, **fields))

    def wait_all(self, requests: Iterable[Request], timeout: Duration | None = None) -> list[Outcome]:
        """An outcome for each request, in order, once all have ended, one needs input, or `timeout` seconds pass."""
        return self._bridge.run(self._async.wait_all, list(requests), timeout)

    def as_completed(self, requests: Iterable[Request]) -> Iterator[Outcome]:
        """Yields each request's outcome once, as it ends or needs input."""
        return self._bridge.iterate(self._async.as_completed(list(requests)))

    def work(self, function: Callable[[Job], Any], **options: Unpack[WorkOptions]) -> None:
        """As `AsyncQhorus.work`, with a thread for each job. Ctrl-C also stops it, and a second abandons its jobs."""
        if is_async(function):
            raise TypeError("Qhorus.work takes a blocking function. Use AsyncQhorus.work for an `async def` one.")
        threads = JobThreads()

        async def on_thread(job: AsyncJob) -> Any:
            return await threads.run(partial(function, Job(self._bridge, job)))

        with sigterm.calling(self.stop):
            working = self._bridge.start(self._async.work, on_thread, **options)
            try:
                working.result()
            except KeyboardInterrupt:
                logger.warning("Finishing the jobs in hand. Press Ctrl-C again to abandon them.")
                self.stop()
                working.result()
            finally:
                self._bridge.soon(working.cancel)
                threads.close()

    def stop(self) -> None:
        """This client's workers take no more jobs, and return once they have finished those that they hold."""
        self._bridge.soon(self._async.stop)
