"""Reading messages and ledger entries, oldest first."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic, TypeVar

from messaging import limits
from messaging.db.filters import narrowest_first
from messaging.db.sql import marks, run
from messaging.db.threads import read
from messaging.ledger import MESSAGES
from messaging.live.waiting import wait_until
from messaging.live.wakeups import Topic, topics
from messaging.models import Entry, Message
from messaging.parties import Party
from messaging.refusals import NotFound
from messaging.sight import Sight
from messaging.vocabulary import MessageType

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Page(Generic[T]):
    results: list[T]
    cursor: int


@dataclass(frozen=True, slots=True)
class Selection:
    channel: str | None = None
    correlation_id: str | None = None
    chain_id: int | None = None
    include_events: bool = False

    @property
    def topic(self) -> Topic:
        if self.chain_id is not None:
            return topics.chain(self.chain_id)
        if self.correlation_id is not None:
            return topics.conversation(self.correlation_id)
        return topics.channel(self.channel and self.channel.lower())


def fitting(sizes: Iterable[tuple[int, int]]) -> list[int]:
    """Of (id, bytes) pairs, the leading ids that fit on a page."""
    ids, total = [], 0
    for id, size in sizes:
        if (total := total + size) > limits.PAGE_BYTES:
            break
        ids.append(id)
    return ids


def load(ids: Collection[int]) -> dict[int, Message]:
    return {m.id: m for m in MESSAGES.where(f"id IN ({marks(ids)})", list(ids))} if ids else {}


def load_fitting(ids: list[int]) -> dict[int, Message]:
    """The leading ones of these messages that fit on a page."""
    if len(ids) * limits.MESSAGE_BYTES > limits.PAGE_BYTES:
        sizes = dict(run(f"SELECT id, size FROM {MESSAGES.name} WHERE id IN ({marks(ids)})", ids))
        ids = fitting((id, sizes[id]) for id in ids)
    return load(ids)


def page_of(sight: Sight, sizes: Iterable[tuple[int, int]]) -> Page[Message]:
    ids = fitting(sizes)
    found = load(ids)
    return Page([found[id] for id in ids], ids[-1] if ids else sight.seq)


def message(party: Party, id: int) -> Message:
    sight = Sight.of(party)
    found = load([id]).get(id)
    if found is None or not sight.sees(found):
        raise NotFound(f"There is no message {id}.")
    return found


def messages(party: Party, selection: Selection, after: int, limit: int) -> Page[Message]:
    sight = Sight.of(party)
    sight.check_cursor(after)
    rows = narrowest_first(
        sight.only_visible(Message.objects.filter(id__gt=after)),
        chain_id=selection.chain_id,
        correlation_id=selection.correlation_id,
        channel=sight.channel_name(selection.channel),
    )
    if not selection.include_events:
        rows = rows.exclude(type=MessageType.EVENT)
    return page_of(sight, rows.order_by("id").values_list("id", "size")[:limit])


def _chain_of(party: Party, id: int) -> int:
    opener = Message.objects.filter(id=id, commitment_id=id)
    return Sight.of(party).only_visible(opener).values_list("chain_id", flat=True).first() or id


async def wait_for_messages(party: Party, selection: Selection, after: int, limit: int, wait: float) -> Page[Message]:
    if selection.chain_id is not None:
        # Any link of a chain names it.
        selection = replace(selection, chain_id=await read(_chain_of, party, selection.chain_id))
    return await wait_until(
        party,
        wait,
        about=lambda _: [selection.topic],
        look=lambda: read(messages, party, selection, after, limit),
        enough=lambda page: bool(page.results),
    )


def entries(
    sight: Sight,
    after: int = 0,
    limit: int = limits.DEFAULT_PAGE,
    channel: str | None = None,
    correlation_id: str | None = None,
    actor: str | None = None,
    since: datetime | None = None,
) -> Page[Entry]:
    sight.check_cursor(after)
    if since is not None:
        first = Entry.objects.filter(created_at__gte=since).order_by("created_at", "seq").values_list("seq").first()
        after = max(after, first[0] - 1 if first else sight.seq)
    actor, channel = sight.party_name(actor), sight.channel_name(channel)
    rows = sight.only_visible(Entry.objects.filter(seq__gt=after))
    if correlation_id is not None:
        # A conversation's entries are its messages, which have the index.
        said = sight.only_visible(Message.objects.filter(id__gt=after))
        said = narrowest_first(said, correlation_id=correlation_id, sender=actor, channel=channel)
        rows = Entry.objects.filter(seq__in=said.order_by("id").values("id")[:limit])
    else:
        rows = narrowest_first(rows, actor=actor, channel=channel, kind=None if sight.party.is_admin else Entry.MESSAGE)
    found = list(rows.order_by("seq")[:limit])
    return Page(found, found[-1].seq if found else sight.seq)
