"""A lease is a claim that must be renewed. When it lapses, the work is offered again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from commitments.gate import moves
from commitments.gate.book import Book
from commitments.gate.deadlines import on_contact
from commitments.gate.dispatch import Order
from commitments.models import Commitment
from commitments.rules.standing import owes
from commitments.rules.states import Resolution, State
from messaging import limits, pulses
from messaging.drafts import Body
from messaging.models import Pulse
from messaging.parties import SYSTEM, Party
from messaging.vocabulary import MessageType, Notice


@dataclass
class Heartbeat(Order[list[Commitment]]):
    """Renews the caller's leases and stores no message. Gives each commitment that the caller can see."""

    party: Party
    ids: Sequence[int]

    def commitment_ids(self) -> Iterable[int]:
        return self.ids

    def run(self, book: Book, party: Party) -> list[Commitment]:
        visible = [c for id in self.ids if (c := book.find(id)) and book.directory.can_see(party, c.channel)]
        return [moves.renew(book, c) if c.active and owes(party, c) else c for c in on_contact(book, visible)]


@dataclass
class Lapse(Order[None]):
    """Takes the work back from those of these commitments whose lease has run out."""

    ids: Sequence[int]
    party: Party = SYSTEM

    def commitment_ids(self) -> Iterable[int]:
        return self.ids

    def run(self, book: Book, party: Party) -> None:
        # A worker cannot renew while no server answers, so after an outage each lease gets one period of grace.
        server = Pulse.objects.filter(name=pulses.SERVER, at__gte=book.now - pulses.OUTAGE).first()
        if server is None:
            return
        served_ms = (book.now - server.since).total_seconds() * 1000
        for id in self.ids:
            [held] = on_contact(book, [book[id]])
            if held.lease_expires_at and held.lease_expires_at <= book.now and served_ms >= (held.lease_ms or 0):
                _lapse(book, held)


def _lapse(book: Book, held: Commitment) -> None:
    lost = f"{held.obligor} lost its lease on attempt {held.attempt} of {held.max_attempts}."
    if held.attempt >= held.max_attempts or held.depth >= limits.CHAIN_LINKS:
        closed = moves.close(book, held, State.FAILED, SYSTEM, Resolution.LEASE)
        book.post(SYSTEM, MessageType.FAILURE, Body.of(f"{lost} The work is not tried again."), [closed])
    else:
        closed = moves.close(book, held, State.DELEGATED, SYSTEM, Resolution.LEASE, delegated_to=held.target)
        lapsed = [*(held.lapsed or ()), held.obligor]
        child = moves.open_child(book, held, held.target, attempt=held.attempt + 1, lapsed=lapsed)
        body = Body.of(f"{lost} The work can be claimed again.")
        moves.notify(book, SYSTEM, Notice.LEASE_LAPSED, body, closed, child, target=held.target)
    moves.withdraw_questions(book, closed)
