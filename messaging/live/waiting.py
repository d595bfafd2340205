"""The shape of every wait: subscribe, look, and sleep until a commit gives reason to look again."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from messaging import directory
from messaging.live.presence import presence
from messaging.live.wakeups import Topic, topics, wakeups
from messaging.models import Message
from messaging.parties import Party

T = TypeVar("T")


async def wait_until(
    party: Party,
    seconds: float,
    about: Callable[[Party], Iterable[Topic]],
    look: Callable[[], Awaitable[T]],
    enough: Callable[[T], bool],
    stale_in: Callable[[T], float] = lambda _: math.inf,
    told: Callable[[list[Message | None]], T | None] = lambda _: None,
    presumed: T | None = None,
) -> T:
    """Returns what `look` last found, once that is enough or time is up.

    `presumed` spares the first look, when that is known not to be enough. `told` may spare a later one, by making
    the answer from the messages that ended the sleep.
    """
    if seconds <= 0:
        return await look()
    loop = asyncio.get_running_loop()
    end = loop.time() + seconds
    woken = asyncio.Event()
    heard: list[Message | None] = []
    presumed = None if wakeups.closing else presumed

    def hear(message: Message | None) -> None:
        heard.append(message)
        woken.set()

    with presence.waiting(party):
        while True:
            party = directory.cache.latest.verify(party)
            # Subscribed before looking, so that a commit between the two is not missed.
            wanted = set(about(party))
            with wakeups.listening((topics.agent(party.name), *wanted), hear):
                woken.clear()
                heard.clear()
                found, left = presumed or await look(), end - loop.time()
                if not presumed and (enough(found) or wakeups.closing or left <= 0):
                    return found
                presumed = None
                if not wanted.issuperset(about(party)):
                    continue  # the look showed that there is more to listen for
                timer = loop.call_later(max(0.001, min(left, stale_in(found))), woken.set)
                try:
                    await woken.wait()
                finally:
                    timer.cancel()
            if answer := told(heard):
                return answer
