"""The worker loop: claim as many jobs as there are free slots, keep their leases, and send what each comes to."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypedDict

from qhorus_client import limits
from qhorus_client.claims import Claims
from qhorus_client.durations import seconds
from qhorus_client.errors import ClientClosed, Invalid, JobClosed, QhorusError, ServerError, TryLater
from qhorus_client.jobs import AsyncJob, Result
from qhorus_client.letters import Letter
from qhorus_client.link import Link
from qhorus_client.models import Claimed, Commitment, Duration, Page
from qhorus_client.transport import encode, logger

DEFAULT_LEASE_SECONDS = 60
# A function hears that its job was cancelled within this time, however long the lease.
LONGEST_BEAT_SECONDS = 2
# After a claim that took jobs, the next waits this long for a quick one's reply, to share its request.
HEAD_START_SECONDS = 0.002
REASON_CHARS = 2000

_Commitments = Page[Commitment]
Function = Callable[[AsyncJob], Awaitable[Any]]


class WorkOptions(TypedDict, total=False):
    concurrency: int
    lease: Duration | None
    channel: str | None
    max_jobs: int | None


class Worker:
    def __init__(
        self,
        link: Link,
        function: Function,
        stopping: asyncio.Event,
        concurrency: int = 1,
        lease: Duration | None = DEFAULT_LEASE_SECONDS,
        channel: str | None = None,
        max_jobs: int | None = None,
    ) -> None:
        if not isinstance(concurrency, int) or concurrency < 1:
            raise Invalid("concurrency: must be a whole number, 1 or more.")
        self._link, self._function, self._stopping = link, function, stopping
        self._concurrency, self._lease = concurrency, None if lease is None else seconds("lease", lease)
        if self._lease is not None and not 0 < self._lease < math.inf:
            raise Invalid("lease: must be a finite length of time above 0, or None.")
        self._claims = Claims(link, self._lease, channel)
        self._left = math.inf if max_jobs is None else max_jobs
        self._held: dict[AsyncJob, asyncio.Task[None]] = {}
        self._replies: set[Letter] = set()
        self._stirred = asyncio.Event()

    async def run(self) -> None:
        spawn = self._link.transport.spawn
        claiming, stopped, beating = spawn(self._claim_all()), spawn(self._stopping.wait()), spawn(self._keep_leases())
        try:
            await asyncio.wait([claiming, stopped], return_when=asyncio.FIRST_COMPLETED)
            if claiming.cancel():
                await asyncio.wait([claiming])
                with suppress(TryLater, ClientClosed):
                    self._begin(await self._claims.recover())
            if self._held:
                await asyncio.wait(self._held.values())
            if not claiming.cancelled():
                claiming.result()
        finally:
            for task in (claiming, stopped, beating, *self._held.values()):
                task.cancel()

    async def _claim_all(self) -> None:
        while self._left > 0 and not self._stopping.is_set():
            # A job whose reply goes with the claim has given up its slot.
            spare = self._concurrency - len(self._held)
            replies = self._link.outbox.take_back(self._replies) if spare >= 0 else []
            if (free := int(min(spare + len(replies), self._left, limits.PAGE_ROWS))) <= 0:
                await self._next_reply()
                continue
            try:
                self._begin(taken := await self._claims.next(free, replies))
            except ServerError as error:
                if (error.status or 0) < 500:
                    raise
                # One fault of the server's must not take down every worker.
                logger.error("A claim failed, and will be repeated: %s", error)
                await asyncio.sleep(1)
                continue
            await asyncio.sleep(0)  # new jobs begin, and answered ones end
            if taken and not self._replies:
                await self._next_reply(HEAD_START_SECONDS)

    async def _next_reply(self, within: float | None = None) -> None:
        """Sleeps until a reply is posted or a job ends."""
        self._stirred.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self._stirred.wait()

    def _begin(self, jobs: list[Claimed]) -> None:
        for claimed in jobs:
            job = AsyncJob(self._link, claimed)
            self._held[job] = asyncio.create_task(self._do(job))
        self._left -= len(jobs)

    async def _keep_leases(self) -> None:
        while True:
            await asyncio.sleep(min((self._lease or math.inf) / 3, LONGEST_BEAT_SECONDS))
            jobs = [job for job in self._held if not job.closed]
            for start in range(0, len(jobs), limits.PAGE_ROWS):
                await self._beat({job.id: job for job in jobs[start : start + limits.PAGE_ROWS]})

    async def _beat(self, jobs: dict[int, AsyncJob]) -> None:
        body = encode({"ids": list(jobs)})
        try:
            # No back-off: after an outage a lease has one period of grace, and the next beat is within it.
            page = await self._link.transport.call(_Commitments, "POST", "/commitments/heartbeat", body, retry_for=0)
        except QhorusError as error:
            return logger.warning("The leases were not renewed: %s", error)
        for commitment in page.results:
            jobs[commitment.id].update(commitment)

    async def _do(self, job: AsyncJob) -> None:
        done, failed = ("RESPONSE", "DECLINE") if job.request.type == "QUERY" else ("DONE", "FAILURE")
        try:
            try:
                value = await self._function(job)
                if job.unawaited:
                    raise RuntimeError(f"the function returned without awaiting its {job.unawaited}")
                if not job.answered:
                    await self._reply(job, done, Result.of(value))
            except (Exception, asyncio.CancelledError) as error:
                # Something that the function awaited may have been cancelled, which is no order for us to stop.
                if self._held[job].cancelling():
                    raise
                if not (isinstance(error, JobClosed) and job.closed):
                    logger.exception("Job %d failed.", job.id)
                if not (job.answered or job.closed):
                    await self._reply(job, failed, Result(f"{type(error).__name__}: {error}"[:REASON_CHARS]))
        except QhorusError as error:
            logger.error("Job %d could not be closed: %s", job.id, error)
        finally:
            del self._held[job]
            self._stirred.set()

    async def _reply(self, job: AsyncJob, type: str, result: Result) -> None:
        """Finished work outlasts an outage of any length, unless the worker is told to stop."""
        fields = {"type": type, "commitment_id": job.id, "content": result.content, "data": result.data}
        body = self._link.outbox.seal(fields)
        while True:
            try:
                return await self._post(body)
            except TryLater as error:
                if self._stopping.is_set():
                    return logger.error("The %s of job %d was not delivered: %s", type, job.id, error)
                await asyncio.sleep(error.retry_after or 1)

    async def _post(self, reply: bytes) -> None:
        self._stirred.set()
        self._replies.add(letter := self._link.outbox.post(reply))
        try:
            await letter.sent
        finally:
            self._replies.remove(letter)
