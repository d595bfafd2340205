"""Follows the conversations that have enough requests within the hour to matter, reading each request once."""

from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import NamedTuple, TypeVar

from commitments.queries import COMMITMENTS
from messaging.db.sql import run
from messaging.ledger import MESSAGES
from messaging.vocabulary import REQUESTS
from telemetry.watchdogs.condition import Watch

# A conversation that has been quiet this long is forgotten, and read again if it wakes.
KEPT = timedelta(minutes=1)

BUSY = f"""
    SELECT name FROM (SELECT DISTINCT correlation_id || '' AS name FROM {COMMITMENTS.name} WHERE id > %s AND id <= %s) n
    WHERE (SELECT 1 FROM {COMMITMENTS.name} WHERE correlation_id = n.name AND id >= %s LIMIT 1 OFFSET %s) = 1
"""
REQUESTS_IN = f"{MESSAGES.name} m WHERE correlation_id = %s AND type IN (%s, %s) AND channel = COALESCE(%s, channel)"
PREVIOUS = f"SELECT id FROM {REQUESTS_IN} AND id < %s ORDER BY id DESC LIMIT 1"
REQUESTED = f"""
    SELECT id, channel, sender, size, about_id,
        (SELECT reply_id FROM {COMMITMENTS.name} WHERE chain_id = m.id ORDER BY depth DESC LIMIT 1)
    FROM {REQUESTS_IN} AND id >= %s AND id <= %s ORDER BY id
"""


class Request(NamedTuple):
    id: int
    channel: str
    sender: str
    size: int
    about_id: int | None
    # The message that ended its chain, if one has.
    closed_by: int | None


class Tally:
    """What one watchdog counts in one conversation."""

    last_id = 0

    def __init__(self, watch: Watch) -> None:
        self.threshold = watch.threshold

    def add(self, requests: list[Request], previous: Request | None) -> None:
        raise NotImplementedError

    def counted(self, window_start: int) -> list[Request]:
        """The requests that count, of those from this position on."""
        raise NotImplementedError


T = TypeVar("T", bound=Tally)


def over_threshold(watch: Watch, new_tally: Callable[[Watch], T]) -> Iterator[tuple[str, list[Request]]]:
    """Each conversation whose tally has reached the threshold, with the requests that count."""
    scene = watch.scene
    tallies: dict[str, T] = watch.memory.setdefault("tallies", {})
    after = max(watch.memory.get("after", 0), scene.window_start - 1)
    watch.memory["after"] = scene.seq
    busy = {name for (name,) in run(BUSY, [after, scene.seq, scene.window_start, int(watch.threshold) - 1])}
    names = busy | tallies.keys()
    kept_from = scene.first_since(scene.now - KEPT) if names else 0
    for name in names:
        tally = tallies.pop(name, None) or new_tally(watch)
        if name in busy:
            _read_on(watch, name, tally)
        counted = tally.counted(scene.window_start)
        if len(counted) >= watch.threshold:
            yield name, counted
        if len(counted) >= watch.threshold or tally.last_id >= kept_from:
            tallies[name] = tally


def _read_on(watch: Watch, name: str, tally: Tally) -> None:
    """Starts from the request before the new ones, which may have closed since it was counted."""
    scene = watch.scene
    first_new = max(tally.last_id + 1, scene.window_start)
    earlier = run(PREVIOUS, [name, *REQUESTS, watch.channel, first_new])
    rows = run(REQUESTED, [name, *REQUESTS, watch.channel, earlier[0][0] if earlier else first_new, scene.seq])
    requests = list(map(Request._make, rows))
    previous = requests.pop(0) if earlier else None
    if requests:
        tally.add(requests, previous)
        tally.last_id = requests[-1].id
