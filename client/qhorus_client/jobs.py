"""What a worker's function is given."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from qhorus_client.durations import timeout_seconds
from qhorus_client.errors import JobClosed
from qhorus_client.link import Link
from qhorus_client.models import Claimed, Commitment, Deadline, Duration, Message, Outcome, Sent
from qhorus_client.requests import Sending


class Result(NamedTuple):
    """A function returns this to give both text and data."""

    content: str | None = None
    data: Any = None

    @classmethod
    def of(cls, value: Any) -> "Result":
        """Text is content, and anything else is data."""
        return value if isinstance(value, cls) else cls(value) if isinstance(value, str) else cls(None, value)


class JobFacts:
    # The chain's first message, the HANDOFFs that brought it here, and the commitment as last heard of.
    request: Message
    handoffs: list[Message]
    commitment: Commitment

    @property
    def id(self) -> int:
        return self.commitment.id

    @property
    def content(self) -> str:
        return self.request.content or ""

    @property
    def data(self) -> Any:
        return self.request.data

    @property
    def attempt(self) -> int:
        """1, unless an earlier worker lost its lease and may have done part of the job."""
        return self.commitment.attempt

    @property
    def closed(self) -> bool:
        """Whether the job has been cancelled, has expired or has otherwise stopped being this worker's."""
        return not self.commitment.active

    def check(self) -> None:
        """Raises `JobClosed` if the job is closed."""
        if self.closed:
            commitment = self.commitment
            raise JobClosed(f"Job {self.id} is {commitment.state} ({commitment.resolution}).", commitment)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} from {self.request.sender}>"


class AsyncJob(JobFacts):
    def __init__(self, link: Link, claimed: Claimed) -> None:
        self.commitment, self.request, self.handoffs = claimed.commitment, claimed.request, claimed.handoffs
        self._link = link
        self._closing: asyncio.Event | None = None
        # The function has declined or handed off, so its return value is not sent.
        self.answered = False
        # It meant to, and forgot the `await`. Its return must not then pass for a result.
        self.unawaited: str | None = None

    def update(self, commitment: Commitment | None) -> None:
        """Takes in news of the commitment. Answers can cross, and a closed one never opens again."""
        if commitment and commitment.id == self.id and not self.closed:
            self.commitment = commitment
            if self._closing and self.closed:
                self._closing.set()

    async def wait_closed(self, timeout: Duration | None = None) -> bool:
        """Sleeps until the job is closed or `timeout` seconds pass, and returns `closed`."""
        if not self.closed:
            self._closing = self._closing or asyncio.Event()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), timeout_seconds(timeout))
        return self.closed

    async def progress(self, content: str | None = None, data: Any = None) -> None:
        """Tells the requester how it is going. Raises `JobClosed` if there is no point in going on."""
        self.check()
        await self._send("STATUS", content=content, data=data)
        self.check()

    async def ask(self, content: str | None = None, data: Any = None, deadline: Deadline | None = None) -> Outcome:
        """Asks the requester a question and waits for its outcome. Raises `JobClosed` if the job closes first."""
        self.check()
        outbox = self._link.outbox
        fields = {"type": "QUERY", "commitment_id": self.id, "content": content, "data": data, "deadline": deadline}
        question = await Sending(self._link, outbox.post(outbox.seal(fields)))
        # One that came too late is not about the job, so nothing else would withdraw it.
        outcome = await (question.wait() if question.commitment.about_id else question.cancel("The job has closed."))
        if outcome.status != "fulfilled":
            self.update(await self._link.transport.call(Commitment, "GET", f"/commitments/{self.id}"))
            self.check()
        return outcome

    async def report(self, /, **telemetry: Any) -> None:
        """Records `tool_name`, `duration_ms`, `token_count`, `context_window_pct` or others against this job."""
        await self._send("EVENT", telemetry=telemetry)

    def decline(self, reason: str, data: Any = None) -> Coroutine[Any, Any, Sent]:
        return self._answer("DECLINE", content=reason, data=data)

    def hand_off(self, target: str, content: str | None = None, data: Any = None) -> Coroutine[Any, Any, Sent]:
        """Passes the job on. The requester's wait follows it."""
        return self._answer("HANDOFF", target=target, content=content, data=data)

    def _answer(self, type: str, **fields: Any) -> Coroutine[Any, Any, Sent]:
        async def send() -> Sent:
            self.unawaited = None
            sent = await self._send(type, **fields)
            self.answered = True
            return sent

        self.unawaited = type
        return send()

    async def _send(self, type: str, **fields: Any) -> Sent:
        sent = await self._link.outbox.send({"type": type, "commitment_id": self.id, **fields})
        self.update(sent.commitment)
        return sent
