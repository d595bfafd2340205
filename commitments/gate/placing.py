"""Where a message goes that names no channel. Anyone can use any correlation id, so no guess may make a text public."""

from commitments import queries
from commitments.gate.book import Book
from commitments.models import Commitment
from messaging.db.sql import marks, none_of, run
from messaging.drafts import Draft
from messaging.ledger import MESSAGES
from messaging.parties import Party
from messaging.refusals import Conflict, NotFound, quote


def home_of(book: Book, sender: Party, correlation_id: str) -> str | None:
    """The channel of the conversation's current commitment, else of its latest message."""
    hidden = book.directory.hidden_from(sender)
    if len(hidden) < len(book.directory.private):
        seen = _channels_of(book, correlation_id).difference(hidden)
        if len(seen) < 2:
            return next(iter(seen), None)
        if any(book.directory.channels[name.lower()].private for name in seen):
            raise Conflict(
                "ambiguous_reference",
                f"The correlation id {quote(correlation_id)} is in use on {', '.join(sorted(seen))}, not all of which "
                "have the same readers. Say which with channel.",
            )
    latest = book[book.latest[correlation_id]] if correlation_id in book.latest else None
    if latest and latest.active and latest.channel not in hidden:
        return latest.channel
    book.flush_conversation(correlation_id)
    if current := queries.current(correlation_id, hidden):
        return current.channel
    visible = f"correlation_id = %s AND {none_of('channel', hidden)} ORDER BY id DESC LIMIT 1"
    rows = run(f"SELECT channel FROM {MESSAGES.name} WHERE {visible}", [correlation_id, *hidden])
    return rows[0][0] if rows else None


def _channels_of(book: Book, correlation_id: str) -> set[str]:
    if correlation_id not in book.stored_channels:
        rows = run(f"SELECT DISTINCT channel || '' FROM {MESSAGES.name} WHERE correlation_id = %s", [correlation_id])
        book.stored_channels[correlation_id] = {channel for (channel,) in rows}
    return book.stored_channels[correlation_id] | book.posted_channels[correlation_id]


def refuse_if_shut_out(book: Book, sender: Party, draft: Draft, subject: Commitment | None) -> None:
    """A party that was removed from a private channel must not post what belongs there elsewhere by accident."""
    hidden = book.directory.hidden_from(sender)
    # A commitment's id is a message's too.
    chain = f"SELECT chain_id FROM {MESSAGES.name} WHERE id = %s"
    # Beside work that it can see, only hidden work that is still active casts doubt on what it means.
    conversation = "correlation_id = %s" + (f" AND {queries.ACTIVE}" if subject and subject.active else "")
    if queries.COMMITMENTS.where(
        f"(chain_id IN (({chain}), ({chain})) OR ({conversation}))"
        f" AND %s IN (requester, obligor) AND channel || '' IN ({marks(hidden)}) LIMIT 1",
        [draft.commitment_id, draft.in_reply_to, draft.correlation_id, sender.name, *hidden],
    ):
        raise NotFound("What this refers to is in a channel that you can no longer see. Nothing was stored.")
