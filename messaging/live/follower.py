"""Wakes this process's waiters for what other processes commit, and keeps its directory fresh."""

import asyncio
import logging
from contextlib import aclosing, suppress
from typing import Any

import psycopg
from django.db import connection

from messaging import directory
from messaging.db.outage import SILENT_SECONDS, outage
from messaging.db.threads import Threads
from messaging.directory import Directory
from messaging.live.wakeups import NOTIFY_CHANNEL, News, topics, wakeups
from messaging.models import Message
from messaging.refusals import Unavailable
from messaging.sight import Sight

logger = logging.getLogger(__name__)
follow_thread = Threads("follow", 1)

# SQLite has nothing but this poll. On PostgreSQL it is the backstop for a lost NOTIFY.
POLL_SECONDS = 0.2
# Once another process is seen writing, more is likely to come.
BUSY_POLL_SECONDS, BUSY_POLLS = 0.005, 200
# Further behind than this, it is cheaper to have every waiter look again.
FAR_BEHIND = 5000


async def follow() -> None:
    loop = asyncio.get_running_loop()
    known, busy = directory.cache.latest, 0
    while True:
        timer = loop.call_later(BUSY_POLL_SECONDS if busy > 0 else POLL_SECONDS, wakeups.behind.set)
        await wakeups.behind.wait()
        timer.cancel()
        wakeups.behind.clear()
        with suppress(Unavailable):
            sight, news = await _look()
            foreign = sight.seq > wakeups.position
            busy = BUSY_POLLS if foreign and news and news.messages else busy - 1
            if foreign:
                wakeups.position = sight.seq
                wakeups.publish(news) if news else wakeups.wake_all()
            if sight.directory is not known:
                _wake_affected(known, sight.directory)
                known = sight.directory


async def _look() -> tuple[Sight, News | None]:
    """Also how this process learns that the database is away, and that it is back."""
    silence = asyncio.get_running_loop().call_later(SILENT_SECONDS, outage.begin)
    try:
        found = await follow_thread.start(_read_on)
    except Unavailable:
        outage.begin()
        raise
    finally:
        silence.cancel()
    outage.end()
    return found


def _read_on() -> tuple[Sight, News | None]:
    sight = Sight.of()
    news = News(wakeups.position)
    if sight.seq - news.after > FAR_BEHIND:
        return sight, None
    if sight.seq > news.after:
        rows = Message.objects.filter(id__gt=news.after, id__lte=sight.seq)
        news.messages = list(rows.defer("content", "data", "telemetry").order_by("id"))
    return sight, news


def _wake_affected(old: Directory, new: Directory) -> None:
    if any(new.channels[name] is not channel for name, channel in old.channels.items()):
        return wakeups.wake_all()
    changed = {agent.name for agent in new.agents.values() if agent.version > old.version}
    changed |= {key.agent_id for key in new.keys.values() if key.version > old.version}
    for name in changed:
        wakeups.wake(topics.agent(name))


async def listen() -> None:
    """On PostgreSQL, hears of each commit at once."""
    params = connection.get_connection_params()
    params = {name: value for name, value in params.items() if name not in ("cursor_factory", "context")}
    while True:
        try:
            async with await psycopg.AsyncConnection.connect(**params, autocommit=True) as listener:
                await listener.execute(f"LISTEN {NOTIFY_CHANNEL}")
                await _hear(listener)
        except psycopg.OperationalError as error:
            wakeups.has_company = True
            logger.warning("Lost the connection that hears of commits; polling until it is back: %r", error)
            await asyncio.sleep(1)


async def _hear(listener: psycopg.AsyncConnection[Any]) -> None:
    """A server greets when it connects and whenever it hears a new one, so each learns that it has company."""
    # A process that is no server has no name.
    known = {wakeups.process, ""}
    wakeups.has_company = False
    while True:
        await listener.execute("SELECT pg_notify(%s, %s)", [NOTIFY_CHANNEL, wakeups.process])
        async with aclosing(listener.notifies()) as notifies:
            async for notify in notifies:
                if notify.payload != wakeups.process:
                    wakeups.behind.set()
                if notify.payload not in known:
                    known.add(notify.payload)
                    wakeups.has_company = True
                    break
