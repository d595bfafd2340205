"""Carries out a list of orders in one transaction. One order is a list of one."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

from commitments.gate.book import Book
from messaging.db.threads import DATABASE_AWAY
from messaging.ledger import KeyWasUsed, writing
from messaging.parties import Party
from messaging.refusals import Refusal

logger = logging.getLogger("commitments.gate")
R = TypeVar("R")
# This few orders run as if their keys were new, which saves a round trip. A repeat, which is rare, has them run again.
FEW = 4


class Order(Generic[R]):
    """Something that a party wants done under the write lock."""

    party: Party

    def run(self, book: Book, party: Party) -> R:
        """A refusal must come before the first change: there is no savepoint to undo one."""
        raise NotImplementedError

    def commitment_ids(self) -> Iterable[int]:
        """What it will read, so that a whole list's rows are loaded in one query."""
        return ()

    @property
    def key(self) -> str | None:
        """Its idempotency key."""
        return None

    @property
    def size(self) -> int:
        return 0


@contextmanager
def open_book() -> Iterator[Book]:
    with writing() as ledger:
        book = Book(ledger)
        yield book
    for message in book.advised:
        for advisory in message.advisories or ():
            logger.warning(
                "%s on message %d: %s",
                advisory["code"],
                message.id,
                advisory["detail"],
                extra={"agent": message.sender, "correlation_id": message.correlation_id},
            )


def attempt(book: Book, order: Order[R]) -> R | Refusal:
    try:
        return order.run(book, book.directory.verify(order.party))
    except Refusal as refusal:
        return refusal.with_traceback(None)


def dispatch(orders: Sequence[Order[Any]], hopeful: bool = True) -> list[Any]:
    """Returns, after the commit, each order's result or the exception that stopped it."""
    try:
        with open_book() as book:
            if hopeful and len(orders) <= FEW:
                book.receipts.may_assume = FEW
            book.load([id for order in orders for id in order.commitment_ids()])
            book.receipts.load([(order.party.name, key) for order in orders if (key := order.key)])
            return [attempt(book, order) for order in orders]
    except KeyWasUsed:
        return dispatch(orders, hopeful=False)
    except DATABASE_AWAY:
        raise
    except Exception as error:
        if len(orders) == 1:
            return [error]
        # One order's fault must not fail its neighbours.
        logger.exception("A batch was rolled back, and is retried one order at a time.")
        return [dispatch([order])[0] for order in orders]


def unwrap(result: R | Exception) -> R:
    if isinstance(result, Exception):
        raise result
    return result


def carry_out(order: Order[R]) -> R:
    """For callers with a thread of their own: the admin, Celery and commands. Coroutines use the writer."""
    return unwrap(dispatch([order])[0])
