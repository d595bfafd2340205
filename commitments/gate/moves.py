"""The ways a commitment opens and changes. Each is followed by the message that makes it so."""

from datetime import datetime, timedelta
from typing import Any

from commitments import queries
from commitments.gate.book import Book
from commitments.gate.targets import names_an_agent
from commitments.models import Commitment
from commitments.rules import integrity
from commitments.rules.states import Resolution, State
from messaging.drafts import Body
from messaging.models import Message
from messaging.models.messages import summary_of
from messaging.parties import SYSTEM, Party
from messaging.vocabulary import Advisory, MessageType, Notice

DEFAULT_ATTEMPTS = 3
WITHDRAWN = Body.of("The question was withdrawn, because the commitment that it asks about has closed.")

# What a child takes from its parent. The deadline is among them: passing work on buys no time.
INHERITED = (
    "correlation_id", "channel", "message_type", "requester", "expires_at", "chain_id", "about_id", "is_question",
    "attempt", "max_attempts", "handed_by", "lapsed", "summary",
)  # fmt: skip


def _open(book: Book, target: str | None, **fields: Any) -> Commitment:
    return book.open(state=State.OPEN, target=target, obligor=target if names_an_agent(target) else None, **fields)


def open_chain(book: Book, target: str | None, body: Body, max_attempts: int | None, **fields: Any) -> Commitment:
    return _open(
        book,
        target,
        chain_id=book.ledger.next_seq,
        depth=1,
        attempt=1,
        max_attempts=max_attempts or DEFAULT_ATTEMPTS,
        summary=summary_of(body.content, body.data),
        size=body.size,
        **fields,
    )


def open_child(book: Book, parent: Commitment, target: str | None, size: int = 0, **fields: Any) -> Commitment:
    inherited = {name: getattr(parent, name) for name in INHERITED}
    return _open(
        book, target, parent_id=parent.id, depth=parent.depth + 1, size=parent.size + size, **inherited | fields
    )


def acknowledge(book: Book, commitment: Commitment, obligor: Party, **fields: Any) -> Commitment:
    if commitment.state == State.OPEN:
        commitment = book.change(
            commitment, state=State.ACKNOWLEDGED, obligor=obligor.name, acknowledged_at=book.now, **fields
        )
    return renew(book, commitment)


def renew(book: Book, commitment: Commitment) -> Commitment:
    if not commitment.lease_ms:
        return commitment
    return book.amend(commitment, lease_expires_at=book.now + timedelta(milliseconds=commitment.lease_ms))


def advise(book: Book, commitment: Commitment, advisories: list[Advisory]) -> Commitment:
    if advisories and (merged := integrity.merged(commitment.advisories, advisories)) != commitment.advisories:
        return book.change(commitment, advisories=merged)
    return commitment


def close(book: Book, commitment: Commitment, state: str, by: Party, resolution: str, **fields: Any) -> Commitment:
    """Once the closing message is posted, the caller must `withdraw_questions`."""
    if commitment.lease_expires_at:
        book.amend(commitment, lease_expires_at=None)
    return book.change(
        commitment,
        state=state,
        resolved_at=book.now,
        resolved_by=by.name,
        resolution=resolution,
        reply_id=book.ledger.next_seq,
        **fields,
    )


def notify(book: Book, sender: Party, notice: Notice, body: Body, *on: Commitment, **fields: Any) -> Message:
    return book.post(sender, MessageType.STATUS, body, on, notice=notice, **fields)


def withdraw_questions(book: Book, closed: Commitment) -> None:
    """Cancels the questions about a link that has closed, and those about them."""
    pending = [closed]
    while pending:
        link = pending.pop()
        if link.questioned:
            book.flush()
            for question in book.adopt(queries.questions_about([link.chain_id])):
                pending.append(close(book, question, State.EXPIRED, SYSTEM, Resolution.CANCELLED))
                notify(book, SYSTEM, Notice.CANCELLED, WITHDRAWN, pending[-1])


def call_off(book: Book, commitment: Commitment, by: Party, resolution: Resolution, body: Body) -> Commitment:
    """Ends a commitment as EXPIRED, at its deadline or by a cancel."""
    closed = close(book, commitment, State.EXPIRED, by, resolution)
    notify(book, by, Notice.CANCELLED if resolution == Resolution.CANCELLED else Notice.EXPIRED, body, closed)
    withdraw_questions(book, closed)
    return closed


def set_deadline(book: Book, commitment: Commitment, by: Party, deadline: datetime, body: Body) -> Commitment:
    extended = book.change(commitment, expires_at=deadline)
    notify(book, by, Notice.EXTENDED, body, extended, deadline=deadline)
    return extended
