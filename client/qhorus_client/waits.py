"""Waits made at the same time share one long poll."""

import asyncio
from typing import NamedTuple

from qhorus_client import limits
from qhorus_client.errors import ClientClosed, NotFound
from qhorus_client.models import Outcome, Page
from qhorus_client.transport import Transport, encode

# The server reads all of a poll's chains whenever one of them ends, so a fuller poll is not a cheaper one.
WAITERS_PER_POLL = 100
# A new wait starts a poll at once. When this many have room to spare, they are merged.
SPARSE_POLLS = 8

_Outcomes = Page[Outcome]


class Waiter(NamedTuple):
    chain_id: int
    outcome: asyncio.Future[Outcome]


class Waits:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._unpolled: list[Waiter] = []
        self._polls: dict[asyncio.Task[_Outcomes], list[Waiter]] = {}

    def outcome(self, chain_id: int) -> asyncio.Future[Outcome]:
        """Done when the chain ends or needs input. Cancelling it changes nothing on the server."""
        waiter = Waiter(chain_id, asyncio.get_running_loop().create_future())
        self._add([waiter])
        return waiter.outcome

    def _add(self, waiters: list[Waiter]) -> None:
        if waiters and not self._unpolled:
            asyncio.get_running_loop().call_soon(self._start_polls)
        self._unpolled += waiters

    def _start_polls(self) -> None:
        waiters, self._unpolled = self._unpolled, []
        if self._transport.closed:
            return _fail(waiters, ClientClosed())
        sparse = [poll for poll, its in self._polls.items() if len(its) <= WAITERS_PER_POLL // 2 and not poll.done()]
        for poll in sparse if len(sparse) >= SPARSE_POLLS else ():
            poll.cancel()
            waiters += self._polls.pop(poll)
        # In order of age, as requests that were made together tend to end together.
        waiters = sorted((w for w in waiters if not w.outcome.done()), key=lambda w: w.chain_id)
        for start in range(0, len(waiters), WAITERS_PER_POLL):
            share = waiters[start : start + WAITERS_PER_POLL]
            body = encode({"commitment_ids": [w.chain_id for w in share], "wait": limits.POLL_SECONDS})
            poll = self._transport.spawn(self._transport.call(_Outcomes, "POST", "/waits/any", body))
            self._polls[poll] = share
            poll.add_done_callback(self._polled)

    def _polled(self, poll: asyncio.Task[_Outcomes]) -> None:
        waiters = self._polls.pop(poll, [])
        if poll.cancelled():
            _fail(waiters, ClientClosed())
        elif isinstance(error := poll.exception(), NotFound) and error.missing:
            for id in error.missing:
                _fail([w for w in waiters if w.chain_id == id], NotFound(f"There is no commitment {id}."))
        elif error:
            _fail(waiters, error)
        else:
            ready = {outcome.commitment.chain_id: outcome for outcome in poll.result().results}
            for chain_id, future in waiters:
                if chain_id in ready and not future.done():
                    future.set_result(ready[chain_id])
        self._add([w for w in waiters if not w.outcome.done()])


def _fail(waiters: list[Waiter], error: BaseException) -> None:
    for waiter in waiters:
        if not waiter.outcome.done():
            waiter.outcome.set_exception(error)
