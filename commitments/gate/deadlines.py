"""Expiry, cancelling and extending."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from commitments.gate import moves
from commitments.gate.book import NO_BODY, Book
from commitments.gate.dispatch import Order
from commitments.models import Commitment
from commitments.rules.states import Resolution
from messaging.drafts import Body
from messaging.input import times
from messaging.parties import SYSTEM, Party
from messaging.refusals import Conflict, Forbidden, NotFound

OVERDUE = Body.of("The deadline has passed.")


def on_contact(book: Book, commitments: Sequence[Commitment]) -> Sequence[Commitment]:
    """The commitments, with the overdue ones expired: the deadline decides, not the sweep."""
    overdue = [c for c in commitments if c.due_by(book.now)]
    for commitment in overdue:
        # Expiring one withdraws its questions, which may be next in the list.
        if book[commitment.id].active:
            moves.call_off(book, commitment, SYSTEM, Resolution.DEADLINE, OVERDUE)
    return [book[c.id] for c in commitments] if overdue else commitments


@dataclass
class Expire(Order[None]):
    """Expires those of these commitments that are overdue."""

    ids: Sequence[int]
    party: Party = SYSTEM

    def commitment_ids(self) -> Iterable[int]:
        return self.ids

    def run(self, book: Book, party: Party) -> None:
        on_contact(book, [book[id] for id in self.ids])


def last_link_for_requester(book: Book, party: Party, id: int, act: str) -> Commitment:
    named = book.find(id)
    if named is None or not book.directory.can_see(party, named.channel):
        raise NotFound(f"There is no commitment {id}.")
    if party.is_agent and party.name != named.requester:
        raise Forbidden(f"Only its requester, {named.requester}, may {act} commitment {id}.")
    return on_contact(book, [book.last(named)])[0]


def require_active(commitment: Commitment) -> Commitment:
    if not commitment.active:
        detail = f"Commitment {commitment.id} is already {commitment.state}. Send a new request instead."
        raise Conflict("already_closed", detail)
    return commitment


@dataclass
class Cancel(Order[Commitment]):
    """Gives the chain's last commitment. One that had closed is left as it was."""

    party: Party
    commitment_id: int
    reason: Body = NO_BODY

    def run(self, book: Book, party: Party) -> Commitment:
        last = last_link_for_requester(book, party, self.commitment_id, "cancel")
        return moves.call_off(book, last, party, Resolution.CANCELLED, self.reason) if last.active else last


@dataclass
class Extend(Order[Commitment]):
    party: Party
    commitment_id: int
    deadline: datetime | timedelta
    reason: Body = NO_BODY

    def run(self, book: Book, party: Party) -> Commitment:
        last = require_active(last_link_for_requester(book, party, self.commitment_id, "extend"))
        return moves.set_deadline(book, last, party, times.due(self.deadline, book.now), self.reason)
