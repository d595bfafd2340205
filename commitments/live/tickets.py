"""Calls that wait for the writer."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Sequence
from typing import Any

from commitments.gate import Order
from messaging import limits
from messaging.parties import Party
from messaging.refusals import RateLimited, Unavailable

# Past these, a process sheds load and does not grow.
QUEUED_ORDERS, QUEUED_BYTES = 20_000, 128 * limits.MIB


class Ticket:
    """One call's orders, which commit together."""

    __slots__ = ("future", "orders", "party", "patient", "queued_at", "recalled", "size")

    def __init__(self, orders: Sequence[Order[Any]], patient: bool = False) -> None:
        self.orders, self.party = orders, orders[0].party
        self.size = sum([order.size for order in orders])
        # A claim that would rather stand by than come back empty.
        self.patient = patient
        self.recalled = False
        self.queued_at = time.perf_counter()
        self.future: asyncio.Future[list[Any]] = asyncio.get_running_loop().create_future()


class Line:
    """Agents take turns, so that a greedy one cannot starve the rest."""

    def __init__(self) -> None:
        self._by_agent: dict[str, deque[Ticket]] = {}
        self._orders: Counter[str] = Counter()
        self._total_orders = self._total_bytes = 0

    def __bool__(self) -> bool:
        return bool(self._by_agent)

    def check_room(self, party: Party, orders: int) -> None:
        if self._orders[party.name] + orders > limits.QUEUED_PER_AGENT:
            raise RateLimited(f"An agent may have {limits.QUEUED_PER_AGENT:,} messages not yet committed. Slow down.")
        if self._total_orders >= QUEUED_ORDERS or self._total_bytes >= QUEUED_BYTES:
            raise Unavailable("This server has more writes queued than it can hold. Try again shortly.")

    def add(self, ticket: Ticket) -> None:
        self._by_agent.setdefault(ticket.party.name, deque()).append(ticket)
        self._count(ticket, 1)

    def take(self) -> list[Ticket]:
        """About one full batch's worth, without those whose callers have gone."""
        taken, orders, size = [], 0, 0
        while self._by_agent and orders < limits.BATCH_MESSAGES and size < limits.REQUEST_BYTES:
            name = next(iter(self._by_agent))
            own = self._by_agent.pop(name)
            ticket = own.popleft()
            if own:
                self._by_agent[name] = own
            self._count(ticket, -1)
            if not ticket.future.done():
                taken.append(ticket)
                orders, size = orders + len(ticket.orders), size + ticket.size
        return taken

    def _count(self, ticket: Ticket, sign: int) -> None:
        self._orders[ticket.party.name] += sign * len(ticket.orders)
        self._total_orders += sign * len(ticket.orders)
        self._total_bytes += sign * ticket.size
