"""A claim gives a worker the oldest OPEN work that it owes or may take, and acknowledges it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from typing import NamedTuple

from commitments import queries
from commitments.gate import moves
from commitments.gate.book import NO_BODY, Book
from commitments.gate.deadlines import on_contact
from commitments.gate.dispatch import Order
from commitments.gate.receipts import receipt
from commitments.models import Commitment
from commitments.rules.standing import may_claim
from commitments.rules.states import State
from messaging import history, limits
from messaging.models import Message
from messaging.parties import Party
from messaging.vocabulary import MessageType, Notice


class Job(NamedTuple):
    commitment: Commitment
    request: Message
    handoffs: list[Message]


@dataclass
class Claim(Order[list[Job]]):
    party: Party
    limit: int = 1
    lease: timedelta | None = None
    channel: str | None = None
    idempotency_key: str | None = None

    @property
    def key(self) -> str | None:
        return self.idempotency_key

    def run(self, book: Book, party: Party, among: Iterable[Commitment] | None = None) -> list[Job]:
        """A claim that has already found the queue empty looks only `among` what is new."""
        ticket = receipt(self.key, "claim", self.limit, self.lease, self.channel and self.channel.lower())
        if earlier := book.receipts.earlier(party, ticket):
            ids = [notice.commitment_id for notice in earlier if notice.commitment_id]
            book.load(ids)
            return _jobs(book, party, [book[id] for id in ids if book.directory.can_see(party, book[id].channel)])
        lease = {"lease_ms": max(1, self.lease // timedelta(milliseconds=1))} if self.lease else {}
        claimed, size = [], 0
        for offered in self._queue(book, party) if among is None else among:
            if self.wants(book, party, offered) and on_contact(book, [offered])[0].active:
                claimed.append(moves.acknowledge(book, offered, party, **lease))
                moves.notify(book, party, Notice.CLAIMED, NO_BODY, claimed[-1], **ticket)
                size += offered.size
                if len(claimed) == self.limit or size > limits.PAGE_BYTES - limits.MESSAGE_BYTES:
                    break
        return _jobs(book, party, claimed)

    def wants(self, book: Book, party: Party, commitment: Commitment) -> bool:
        if commitment.state != State.OPEN or not may_claim(party, commitment):
            return False
        channel = book.directory.channels[commitment.channel.lower()]
        if channel.paused or not channel.admits(party):
            return False
        # Work with no target is claimed only by naming its channel.
        return self.channel.lower() == channel.name.lower() if self.channel else commitment.target is not None

    def _queue(self, book: Book, party: Party) -> Iterator[Commitment]:
        """What is stored, from where this agent's last claim in the transaction stopped; then what is newer."""
        channel = self.channel and book.directory.channel(party, self.channel).name
        stored = book.queues.setdefault((party.name, channel), _stored(book, party, channel, self.limit))
        return chain(stored, (book[id] for id in book.opened))


def _stored(book: Book, party: Party, channel: str | None, rows: int) -> Iterator[Commitment]:
    skipped, after = [*book.directory.hidden_from(party), *book.directory.paused], 0
    while True:
        page = book.adopt(queries.offered_to(party, channel is not None, channel, skipped, after, rows))
        yield from (book[commitment.id] for commitment in page)
        if len(page) < rows:
            return
        after, rows = page[-1].id, min(4 * rows, limits.PAGE_ROWS)


def _jobs(book: Book, party: Party, claimed: Sequence[Commitment]) -> list[Job]:
    # A link's id is that of the message that opened it: the request, a HANDOFF, or the notice of a lapsed lease.
    openers = [[link.id for link in book.chain(c) if link.depth <= c.depth] for c in claimed]
    messages = history.load({id for ids in openers for id in ids if id not in book.posted})
    jobs = []
    for commitment, ids in zip(claimed, openers, strict=True):
        request, *rest = [messages.get(id) or book.posted[id] for id in ids]
        handoffs = [m for m in rest if m.type == MessageType.HANDOFF and book.directory.can_see(party, m.channel)]
        jobs.append(Job(commitment, request, handoffs))
    return jobs
