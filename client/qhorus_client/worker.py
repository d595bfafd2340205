"""The worker loop: claim as many jobs as there are free slots, keep their leases, and send what each comes to."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypedDict

import msgspec

from qhorus_client import limits
from qhorus_client.errors import Invalid, JobClosed, QhorusError, ServerError, TryLater
from qhorus_client.jobs import AsyncJob, Result
from qhorus_client.link import Link
from qhorus_client.models import Claimed, Commitment, Duration, Page
from qhorus_client.transport import encode, logger

DEFAULT_LEASE_SECONDS = 60
# A function hears that its job was cancelled within this time, however long the lease.
LONGEST_BEAT_SECONDS = 2
HEAD_START_SECONDS = 0.001
REASON_CHARS = 2000

_Claims, _Commitments = Page[Claimed], Page[Commitment]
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
        self._concurrency, self._channel = concurrency, channel
        self._lease = None if lease is None else _seconds(lease)
        self._left = math.inf if max_jobs is None else max_jobs
        self._held: dict[AsyncJob, asyncio.Task[None]] = {}
        self._slot_freed = asyncio.Event()
        self._unanswered_claim: dict[str, Any] | None = None

    async def run(self) -> None:
        spawn = self._link.transport.spawn
        claiming, stopped, beating = spawn(self._claim_all()), spawn(self._stopping.wait()), spawn(self._keep_leases())
        try:
            await asyncio.wait([claiming, stopped], return_when=asyncio.FIRST_COMPLETED)
            if claiming.cancel():
                await asyncio.wait([claiming])
                await self._recover_claim()
            if self._held:
                await asyncio.wait(self._held.values())
            if not claiming.cancelled():
                claiming.result()
        finally:
            for task in (claiming, stopped, beating, *self._held.values()):
                task.cancel()

    async def _claim_all(self) -> None:
        while self._left > 0 and not self._stopping.is_set():
            if free := min(self._concurrency - len(self._held), self._left, limits.PAGE_ROWS):
                key = self._link.transport.new_key()
                claim = {"limit": free, "lease": self._lease, "channel": self._channel, "idempotency_key": key}
                try:
                    await self._claim(self._unanswered_claim or claim, limits.POLL_SECONDS, retry_for=math.inf)
                except ServerError as error:
                    if (error.status or 0) < 500:
                        raise
                    # One fault of the server's must not take down every worker.
                    logger.error("A claim failed, and will be repeated: %s", error)
                    await asyncio.sleep(1)
            else:
                self._slot_freed.clear()
                await self._slot_freed.wait()

    async def _claim(self, claim: dict[str, Any], wait: float, retry_for: float) -> None:
        self._unanswered_claim, body = claim, encode({**claim, "wait": wait})
        page = await self._link.transport.call(_Claims, "POST", "/commitments/claim", body, retry_for)
        self._unanswered_claim = None
        for claimed in page.results:
            # A repeated claim gives its jobs as they now stand.
            if claimed.commitment.active:
                job = AsyncJob(self._link, claimed)
                self._held[job] = asyncio.create_task(self._do(job))
                self._left -= 1
        if 0 < len(page.results) < claim["limit"]:
            # The queue is empty, so the next claim can follow a quick job's reply, for which someone is waiting.
            await asyncio.sleep(HEAD_START_SECONDS)

    async def _recover_claim(self) -> None:
        """The claim that we hung up on may have taken jobs just then. Its key gives them again."""
        if self._unanswered_claim and not self._link.transport.closed:
            with suppress(TryLater):
                await self._claim(self._unanswered_claim, wait=0, retry_for=0)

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
            self._slot_freed.set()

    async def _reply(self, job: AsyncJob, type: str, result: Result) -> None:
        """Finished work outlasts an outage of any length, unless the worker is told to stop."""
        outbox = self._link.outbox
        body = outbox.seal({"type": type, "commitment_id": job.id, "content": result.content, "data": result.data})
        while True:
            try:
                await outbox.post(body).sent
                return
            except TryLater as error:
                if self._stopping.is_set():
                    return logger.error("The %s of job %d was not delivered: %s", type, job.id, error)
                await asyncio.sleep(error.retry_after or 1)


def _seconds(lease: Duration) -> float:
    try:
        seconds = msgspec.convert(lease.strip() if isinstance(lease, str) else lease, timedelta, strict=False)
    except msgspec.ValidationError:
        seconds = timedelta()
    if seconds <= timedelta():
        raise Invalid("lease: must be a positive number of seconds, a timedelta or a duration such as 'PT30S'.")
    return seconds.total_seconds()
