"""Looking at a task, and waiting for it to change."""

import math
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import partial

from commitments.live import waits
from messaging import limits
from messaging.db.threads import read
from messaging.live.waiting import wait_until
from messaging.live.wakeups import Topic, topics, wakeups
from messaging.refusals import Unavailable
from messaging.sight import Sight
from qhorus_site.a2a import chains
from qhorus_site.a2a.chains import Caller, Chain

Look = Callable[[Sight], Chain]


async def current(caller: Caller, id: int, history_length: int = 0, at: int | None = None) -> Chain:
    """The task with its latest messages, now or as of the message `at`."""
    return await _on_time(caller, lambda sight: chains.snapshot(sight, caller.target, id, history_length, at))


async def until_settled(caller: Caller, id: int, history_length: int) -> Chain:
    """Waits until the task has ended or needs input, however long that takes."""
    look = partial(chains.if_settled, target=caller.target, id=id, history_length=history_length)
    return await _until(caller, [topics.outcome(id)], look, lambda chain: chain.latest > 0)


async def until_news(caller: Caller, id: int, after: int) -> Chain:
    look = partial(chains.news, target=caller.target, id=id, after=after)
    return await _until(caller, [topics.outcome(id), topics.chain(id)], look, lambda chain: chain.latest > after)


async def _until(caller: Caller, about: Iterable[Topic], look: Look, enough: Callable[[Chain], bool]) -> Chain:
    looking = partial(_on_time, caller, look)
    while True:
        chain = await wait_until(caller.party, limits.WAIT_SECONDS, lambda _: about, looking, enough, _next_deadline)
        if enough(chain):
            return chain
        if wakeups.closing:
            raise Unavailable(
                f"This server is stopping. Task {chain.id} goes on: repeat the call, or use SubscribeToTask."
            )


async def _on_time(caller: Caller, look: Look) -> Chain:
    """The deadline decides, not the sweep: a wait expires what it finds overdue."""

    def looking() -> Chain:
        return look(Sight.of(caller.party))

    chain = await read(looking)
    if chain.overdue:
        await waits.for_reply(caller.party, chain.id, 0)
        return await read(looking)
    return chain


def _next_deadline(chain: Chain) -> float:
    now = datetime.now(UTC)
    return min(((c.expires_at - now).total_seconds() for c in chain.live if c.expires_at), default=math.inf)
