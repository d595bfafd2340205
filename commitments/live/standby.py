"""Claims that found nothing and are waiting. New work goes to one of them in the transaction that opens it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from commitments import gate
from commitments.gate.book import Book
from commitments.live.tickets import Ticket
from commitments.rules.states import State
from messaging import directory
from messaging.parties import SYSTEM, Party
from messaging.refusals import Refusal


def _claim(ticket: Ticket) -> gate.Claim:
    return cast(gate.Claim, ticket.orders[0])


class Standby:
    """Only the writer changes it, between transactions."""

    def __init__(self) -> None:
        self.tickets: dict[Ticket, tuple[str | None, ...]] = {}
        self._by_target: dict[str | None, dict[Ticket, None]] = {}
        # The kinds of claim that found nothing, while no work has been left OPEN since.
        self.drained: set[tuple[Party, str | None]] = set()
        self._drained_in = directory.cache.latest

    def is_drained(self, ticket: Ticket) -> bool:
        if self._drained_in is not directory.cache.latest:
            # A new capability or a resumed channel can bring work to light.
            self.drained, self._drained_in = set(), directory.cache.latest
        return (ticket.party, _claim(ticket).channel) in self.drained

    def found_nothing(self, ticket: Ticket) -> None:
        self.drained.add((ticket.party, _claim(ticket).channel))

    def add(self, ticket: Ticket, party: Party) -> None:
        self.tickets[ticket] = (*party.targets, None) if _claim(ticket).channel else party.targets
        for target in self.tickets[ticket]:
            self._by_target.setdefault(target, {})[ticket] = None

    def remove(self, ticket: Ticket) -> bool:
        for target in (found := self.tickets.pop(ticket, ())):
            del self._by_target[target][ticket]
        return bool(found)

    def waiting_for(self, target: str | None) -> Iterable[Ticket]:
        """Longest waiting first."""
        return self._by_target.get(target, ())

    def repeats_of(self, ticket: Ticket) -> list[Ticket]:
        key = _claim(ticket).key
        return [other for other in self.waiting_for(ticket.party.name) if _claim(other).key == key] if key else []


class Offered(NamedTuple):
    served: dict[Ticket, Any]
    considered: set[int]
    all_taken: bool = False


@dataclass
class Offer(gate.Order[Offered]):
    """Offers what this transaction opened, and these commitments from others, to the claims on standby."""

    standby: Standby
    ids: Collection[int]
    party: Party = SYSTEM

    def commitment_ids(self) -> Iterable[int]:
        return self.ids if self.standby.tickets else ()

    def run(self, book: Book, party: Party) -> Offered:
        offered = Offered({}, {*self.ids, *book.opened})
        new = sorted(offered.considered) if self.standby.tickets else []
        for place, id in enumerate(new):
            for ticket in self.standby.waiting_for(book[id].target):
                if book[id].state != State.OPEN:
                    break
                if (
                    ticket not in offered.served
                    and not ticket.future.done()
                    and (got := self._try(book, ticket, new, place))
                ):
                    offered.served[ticket] = got
        taken = sum(book[id].state != State.OPEN for id in new)
        return offered._replace(all_taken=taken == len(offered.considered))

    @staticmethod
    def _try(book: Book, ticket: Ticket, new: list[int], place: int) -> Any:
        claim = _claim(ticket)
        try:
            party = book.directory.verify(claim.party)
            return claim.wants(book, party, book[new[place]]) and claim.run(
                book, party, (book[id] for id in new[place:])
            )
        except Refusal as refusal:
            return refusal
