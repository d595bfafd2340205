"""Group commit: one writer in each process takes whatever has queued and commits it together, with no added delay."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from commitments import gate
from commitments.gate.dispatch import unwrap
from commitments.live.standby import Offer, Offered, Standby
from commitments.live.tickets import Line, Ticket
from messaging import directory
from messaging.db.threads import Threads
from messaging.live.presence import presence
from messaging.live.wakeups import topics, wakeups
from messaging.models import Message
from messaging.parties import Party
from messaging.refusals import Refusal, Unavailable

R = TypeVar("R")
commit_thread = Threads("commit", 1)
REPLAY_CHECK_SECONDS = 0.05


class Writer:
    def __init__(self) -> None:
        self._line, self._standby = Line(), Standby()
        self._recalled: list[Ticket] = []
        self._new_work: set[int] = set()
        self._called = asyncio.Event()
        self._running = False
        # For metrics and the log: hears of each call but a claim, with its results, after the commit.
        self.observe: Callable[[Ticket, list[Any]], None] = lambda *_: None

    def check_room(self, party: Party, orders: int) -> None:
        if not self._running:
            raise Unavailable("This server is stopping. Try again shortly.")
        self._line.check_room(party, orders)

    @contextmanager
    def submitted(self, orders: Sequence[gate.Order[Any]]) -> Iterator[Awaitable[list[Any]]]:
        """Each order's result or refusal, once it is on disk. What the block queues can share their transaction."""
        future = self._queue(Ticket(orders)).future if orders else asyncio.gather()
        try:
            yield future
        finally:
            future.cancel()

    def has_no_work_for(self, party: Party) -> bool:
        """Only a hint: it may be out of date."""
        return (party, None) in self._standby.drained

    async def carry_out(self, order: gate.Order[R]) -> R:
        return unwrap((await self._queue(Ticket([order])).future)[0])

    async def claim(self, claim: gate.Claim, wait: float) -> list[gate.Job]:
        if wait <= 0:
            return await self.carry_out(claim)
        ticket = Ticket([claim], patient=True)

        def give_up() -> None:
            ticket.patient = False
            self._recall(ticket)

        changes = [topics.agent(claim.party.name)]
        with presence.waiting(claim.party), wakeups.listening(changes, lambda _: self._recall(ticket)):
            self._queue(ticket)
            timer = asyncio.get_running_loop().call_later(wait, give_up)
            try:
                return unwrap((await ticket.future)[0])
            finally:
                timer.cancel()
                if ticket.future.cancelled():
                    self._recall(ticket)

    def _queue(self, ticket: Ticket) -> Ticket:
        self.check_room(ticket.party, len(ticket.orders))
        self._line.add(ticket)
        self._called.set()
        return ticket

    def _recall(self, ticket: Ticket) -> None:
        """Has a claim on standby try again. Only the writer ends a wait: a commit may be handing it work just now."""
        ticket.recalled = True
        self._recalled.append(ticket)
        self._called.set()

    def _hear_of_work(self, opener: Message | None) -> None:
        if opener:
            self._new_work.add(opener.id)
            self._called.set()
        else:
            self._standby.drained.clear()

    def stop(self) -> None:
        """`run` returns once all that is queued has been committed."""
        self._running = False
        self._called.set()

    def start(self) -> "asyncio.Task[None]":
        self._called, self._standby, self._running = asyncio.Event(), Standby(), True
        return asyncio.create_task(self._run())

    async def _run(self) -> None:
        with wakeups.listening([topics.WORK], self._hear_of_work):
            while self._running or self._line or self._recalled:
                self._called.clear()
                while self._recalled:
                    if self._standby.remove(ticket := self._recalled.pop()):
                        self._line.add(ticket)
                ids, self._new_work = self._new_work, set()
                tickets = [ticket for ticket in self._line.take() if not self._stands_by_at_once(ticket)]
                if tickets or (ids and self._standby.tickets):
                    await self._commit(tickets, Offer(self._standby, ids))
                elif ids:
                    self._standby.drained.clear()
                elif self._running and not self._line:
                    await self._called.wait()

    def _stands_by_at_once(self, ticket: Ticket) -> bool:
        """Spares a transaction for a claim that is known to find nothing."""
        if not ticket.patient or ticket.recalled or wakeups.closing or not self._standby.is_drained(ticket):
            return False
        self._standby.add(ticket, ticket.party)
        if ticket.orders[0].key:
            # It may repeat a claim that took work, which only the database knows.
            check = asyncio.get_running_loop().call_later(REPLAY_CHECK_SECONDS, self._recall, ticket)
            ticket.future.add_done_callback(lambda _: check.cancel())
        return True

    async def _commit(self, tickets: list[Ticket], offer: Offer) -> None:
        # Claims go last, so that they see all the new work, and those that have waited go before those that have not.
        sends = [t for t in tickets if not isinstance(t.orders[0], gate.Claim)]
        claims = [t for t in tickets if isinstance(t.orders[0], gate.Claim)]
        orders = [*(order for t in sends for order in t.orders), offer, *(t.orders[0] for t in claims)]
        try:
            results = iter(await commit_thread(gate.dispatch, orders))
        except Unavailable as away:
            return self._fail_all(tickets, away)
        sent = [[next(results) for _ in ticket.orders] for ticket in sends]
        # Workers hear first, since a requester is waiting for their answer too.
        self._serve(next(results))
        for ticket, own in zip(sends, sent, strict=True):
            self._answer(ticket, own)
            self.observe(ticket, own)
        for ticket, result in zip(claims, results, strict=True):
            self._answer_claim(ticket, result)

    def _serve(self, offered: Offered | Exception) -> None:
        if isinstance(offered, Exception) or not offered.all_taken:
            self._standby.drained.clear()
        if isinstance(offered, Exception):
            self._recalled += self._standby.tickets
            return
        self._new_work -= offered.considered
        for ticket, result in offered.served.items():
            self._standby.remove(ticket)
            self._answer_claim(ticket, result)

    def _answer_claim(self, ticket: Ticket, result: Any) -> None:
        if not result:
            self._standby.found_nothing(ticket)
        if result or not ticket.patient or wakeups.closing or ticket.future.done():
            self._recalled += self._standby.repeats_of(ticket) if result else ()
            return self._answer(ticket, [result])
        try:
            self._standby.add(ticket, directory.cache.latest.verify(ticket.party))
        except Refusal as refusal:
            self._answer(ticket, [refusal])

    def _fail_all(self, tickets: list[Ticket], away: Unavailable) -> None:
        """Those behind would only wait for the same answer."""
        self._standby.drained.clear()
        while self._line:
            tickets += self._line.take()
        for ticket in (*tickets, *self._standby.tickets):
            self._standby.remove(ticket)
            if not ticket.future.done():
                ticket.future.set_exception(away)

    @staticmethod
    def _answer(ticket: Ticket, results: list[Any]) -> None:
        if not ticket.future.done():
            ticket.future.set_result(results)


writer = Writer()
