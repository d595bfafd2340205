"""What the conditions look at: active work, the last hour's failures and the latest context readings.

A process loads it once, and from then on reads only the chains that new messages touched. It is only a copy of what
the database says, so losing it costs one slow sweep and nothing else.
"""

import heapq
from collections.abc import Collection, Iterable
from datetime import UTC, datetime, timedelta
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from django.db.models import Case, F, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce, Greatest

from commitments.models import IS_ACTIVE, Commitment
from commitments.rules.states import Resolution, State
from messaging.models import Entry, Message
from messaging.sight import Sight
from messaging.vocabulary import EVERYONE, MessageType, Notice
from telemetry.watchdogs import readings
from telemetry.watchdogs.piles import Piles

WINDOW = timedelta(hours=1)
CHAINS_PER_QUERY = 2000
# Further behind the ledger than this, loading afresh is quicker than catching up.
FAR_BEHIND = 500_000

HAS_FAILED = Q(state=State.FAILED) | Q(resolution=Resolution.DEADLINE)
_said = Message.objects.filter(chain_id=OuterRef("chain_id"), sender=OuterRef("obligor"))
_asked = Commitment.objects.filter(about_id=OuterRef("chain_id"))
_last_said, _last_asked = (Subquery(rows.order_by("-id").values("created_at")[:1]) for rows in (_said, _asked))
# When the obligor of an acknowledged commitment last sent a message on it, or asked a question about it.
LAST_WORD = Greatest(
    Coalesce(_last_said, F("acknowledged_at")),
    Coalesce(Case(When(questioned=True, then=_last_asked)), F("acknowledged_at")),
)


class Circle(NamedTuple):
    channel: str
    obligors: list[str]


class Scene:
    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        # OPEN work by target, since it opened.
        self.waiting = Piles()
        # ACKNOWLEDGED work by obligor, since its last word.
        self.held = Piles()
        # What failed or expired within the hour, by target.
        self.failed = Piles()
        self.circles: dict[int, Circle] = {}
        self.readings: dict[str, readings.Reading] = {}
        # What each watchdog keeps from one sweep to the next, by its id and version.
        self.memories: dict[tuple[int, int], dict] = {}
        self._failed_at: list[tuple[datetime, int]] = []
        self._read_up_to: tuple[int, str | None] | None = None

    def catch_up(self) -> None:
        sight = Sight.of()
        self.now, self.seq, self.directory = datetime.now(UTC), sight.seq, sight.directory
        self.window_start = self.first_since(self.now - WINDOW)
        after, hash = self._read_up_to or (None, None)
        # The hash differs when the database was restored from a backup.
        if after is None or not 0 <= self.seq - after < FAR_BEHIND or _hash_at(after) != hash:
            self._load()
        elif after < self.seq:
            new = Message.objects.filter(id__gt=after, id__lte=self.seq)
            self._read({id for ids in new.values_list("chain_id", "about_id") for id in ids if id})
            self.readings |= readings.latest_between(after, self.seq)
        self._read_up_to = self.seq, _hash_at(self.seq)
        while self._failed_at and self._failed_at[0][0] < self.now - WINDOW:
            self.failed.drop(heapq.heappop(self._failed_at)[1])

    def first_since(self, moment: datetime) -> int:
        """The ledger position at which a time begins."""
        entries = Entry.objects.filter(created_at__gte=moment).order_by("created_at", "seq")
        return entries.values_list("seq", flat=True).first() or self.seq + 1

    def _load(self) -> None:
        self._forget()
        recent = Message.objects.filter(id__gte=self.window_start, id__lte=self.seq)
        failures = recent.filter(Q(type=MessageType.FAILURE) | Q(notice=Notice.EXPIRED))
        for rows in (Commitment.objects.filter(IS_ACTIVE), failures):
            self._read({id for id in rows.values_list("chain_id", flat=True) if id})
        self.readings = readings.latest()

    def _read(self, chain_ids: Collection[int]) -> None:
        ids = sorted(chain_ids)
        for start in range(0, len(ids), CHAINS_PER_QUERY):
            self._read_chains(ids[start : start + CHAINS_PER_QUERY])

    def _read_chains(self, ids: list[int]) -> None:
        for chain_id in ids:
            self.waiting.drop(chain_id)
            self.held.drop(chain_id)
            self.circles.pop(chain_id, None)
        since = Case(
            When(resolved_at__isnull=False, then=F("resolved_at")),
            When(acknowledged_at__isnull=False, then=LAST_WORD),
            default=F("created_at"),
        )
        links = Commitment.objects.filter(chain_id__in=ids).filter(IS_ACTIVE | HAS_FAILED)
        handed_on = {}
        for chain_id, id, state, target, obligor, channel, handed_by, at in links.values_list(
            "chain_id", "id", "state", "target", "obligor", "channel", "handed_by", since
        ):
            if state == State.OPEN:
                self.waiting.put(chain_id, target or EVERYONE, at, id, channel)
            elif state == State.ACKNOWLEDGED:
                self.held.put(chain_id, obligor, at, id, channel)
            else:
                self.failed.put(chain_id, target or EVERYONE, at, id, channel)
                heapq.heappush(self._failed_at, (at, chain_id))
                continue
            if handed_by:
                handed_on[chain_id] = channel
        chains = Commitment.objects.filter(chain_id__in=handed_on).order_by("chain_id", "depth")
        for chain_id, chain in groupby(chains.values_list("chain_id", "obligor", "resolution"), itemgetter(0)):
            if obligors := _circle(link[1:] for link in chain):
                self.circles[chain_id] = Circle(handed_on[chain_id], obligors)


def _hash_at(seq: int) -> str | None:
    return Entry.objects.filter(seq=seq).values_list("hash", flat=True).first()


def _circle(links: Iterable[tuple[str | None, str | None]]) -> list[str] | None:
    """The chain's obligors in order, if the latest to be handed it by an agent had held it before."""
    obligors: list[str] = []
    circular, arrived_by = False, None
    for obligor, resolution in links:
        if arrived_by == Resolution.STAFF:
            circular = False
        elif arrived_by == Resolution.REPLY and obligor:
            circular = obligor in obligors
        if obligor:
            obligors.append(obligor)
        arrived_by = resolution
    return obligors if circular else None
