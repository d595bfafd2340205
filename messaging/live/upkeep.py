"""A server's regular write: its own pulse, and the agents that it has seen."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from messaging import pulses
from messaging.db.threads import write
from messaging.ledger import writing
from messaging.live.presence import presence
from messaging.models import Agent
from messaging.refusals import Unavailable


def save(seen: Collection[str] = (), restarted: bool = False) -> None:
    with writing() as ledger:
        pulses.record(ledger, pulses.SERVER, restarted)
        # One time for all keeps this to one statement, and is late by at most the interval.
        Agent.objects.filter(name__in=seen).update(last_seen_at=ledger.now)


async def save_presence() -> None:
    present = presence.present()
    with suppress(Unavailable):
        await write(save, list(present))
        presence.saved(present)


async def keep_up() -> None:
    while True:
        await asyncio.sleep(pulses.SERVER_INTERVAL.total_seconds())
        await save_presence()
