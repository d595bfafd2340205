"""A worker's claims. One that got no answer may have taken jobs, so it is repeated until its key gives them."""

import math
from typing import Any

from qhorus_client import limits
from qhorus_client.letters import Letter
from qhorus_client.link import Link
from qhorus_client.models import Claimed, Page
from qhorus_client.transport import encode

_Jobs = Page[Claimed]


class Claims:
    def __init__(self, link: Link, lease: float | None, channel: str | None) -> None:
        self._link, self._terms = link, {"lease": lease, "channel": channel}
        self._unanswered: dict[str, Any] = {}

    async def next(self, limit: int, replies: list[Letter]) -> list[Claimed]:
        """Waits for jobs, however long the server is away. The replies go in the same request."""
        if not self._unanswered:
            self._unanswered = {**self._terms, "limit": limit, "idempotency_key": self._link.transport.new_key()}
        page = await self._link.outbox.send_with_claim(replies, self._unanswered) if replies else None
        return self._answered(page or await self._alone(limits.POLL_SECONDS, retry_for=math.inf))

    async def recover(self) -> list[Claimed]:
        """What a claim took just as we hung up on it."""
        return self._answered(await self._alone(wait=0, retry_for=0)) if self._unanswered else []

    async def _alone(self, wait: float, retry_for: float) -> Page[Claimed]:
        body = encode({**self._unanswered, "wait": wait})
        return await self._link.transport.call(_Jobs, "POST", "/commitments/claim", body, retry_for)

    def _answered(self, page: Page[Claimed]) -> list[Claimed]:
        self._unanswered = {}
        # A repeated claim gives its jobs as they now stand.
        return [claimed for claimed in page.results if claimed.commitment.active]
