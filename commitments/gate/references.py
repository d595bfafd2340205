"""Follows a message's references to the commitments that it could mean."""

from collections.abc import Sequence
from typing import NamedTuple

from commitments import queries
from commitments.gate import placing
from commitments.gate.book import Book
from commitments.gate.deadlines import on_contact
from commitments.models import Commitment
from commitments.rules.standing import owes
from messaging.db.sql import run
from messaging.drafts import Draft
from messaging.ledger import MESSAGES
from messaging.parties import Party
from messaging.vocabulary import GENERAL, MessageType


class Replied(NamedTuple):
    channel: str
    correlation_id: str | None
    commitment_id: int | None


class Reference:
    """`commitment_id` counts first, then `in_reply_to`, then `correlation_id`. What is hidden is not there."""

    def __init__(self, book: Book, sender: Party, draft: Draft) -> None:
        self._book, self._sender, self._draft = book, sender, draft
        self._hidden = book.directory.hidden_from(sender)
        self.named_channel = draft.channel and book.directory.channel(sender, draft.channel).name
        self.replied = None if draft.in_reply_to is None else self._message(draft.in_reply_to)
        self.link = self._link()
        source = self.link or self.replied
        self.correlation_id = draft.correlation_id or (source.correlation_id if source else None)

    @property
    def dangles(self) -> bool:
        return self._draft.commitment_id is not None and self.link is None

    def _message(self, id: int) -> Replied | None:
        if posted := self._book.posted.get(id):
            rows = [(posted.channel, posted.correlation_id, posted.commitment_id)]
        else:
            rows = run(f"SELECT {', '.join(Replied._fields)} FROM {MESSAGES.name} WHERE id = %s", [id])
        return next((Replied(*row) for row in rows if row[0] not in self._hidden), None)

    def _link(self) -> Commitment | None:
        id = self._draft.commitment_id
        if id is None and self.replied:
            id = self.replied.commitment_id
        found = None if id is None else self._book.find(id)
        return found if found and found.channel not in self._hidden else None

    def candidates(self) -> Sequence[Commitment]:
        book, link = self._book, self.link
        if self._draft.commitment_id is not None:
            return on_contact(book, [link if owes(self._sender, link) else book.last(link)]) if link else ()
        if link:
            return on_contact(book, self._around(link))
        return self._in_conversation(self.correlation_id) if self.correlation_id else ()

    def _around(self, link: Commitment) -> list[Commitment]:
        """Its chain, with the questions about that chain and the chain that it asks about."""
        found = self._book.chain(link)
        if any(c.questioned for c in found):
            self._book.flush()
            found = found + self._book.adopt(queries.questions_about([link.chain_id], active=False))
        if link.is_question and link.about_id:
            found = found + self._book.chain(self._book[link.about_id])
        return [c for c in found if c.channel not in self._hidden]

    def _in_conversation(self, correlation_id: str) -> Sequence[Commitment]:
        """As much of the conversation as can decide the match, however long it has grown."""
        book, name = self._book, self._sender.name

        def select(condition: str, *params: str, newest: int | None = None) -> Sequence[Commitment]:
            book.flush_conversation(correlation_id)
            rows = queries.in_conversation(correlation_id, self._hidden, condition, *params, newest=newest)
            return on_contact(book, book.adopt(rows))

        owed = [c for c in select(f"{queries.ACTIVE} AND obligor = %s", name) if c.active]
        if self._draft.type == MessageType.QUERY:
            # Only another party's request can be asked about.
            return [*owed, *select(f"{queries.ACTIVE} AND obligor IS NULL AND requester <> %s", name)]
        if owed:
            return owed
        active = [c for c in select(queries.ACTIVE) if c.active]
        # `|| ''` keeps the planner on the conversation's index and off the obligor's whole history.
        finished = select(f"NOT ({queries.ACTIVE}) AND obligor || '' = %s", name, newest=1)
        return [*active, *(finished or select(f"NOT ({queries.ACTIVE})", newest=1))]

    def channel(self, subject: Commitment | None) -> str:
        """The channel that the message names, else that of what it refers to."""
        if self.named_channel:
            return self.named_channel
        if self.replied and self._book.directory.channels[self.replied.channel.lower()].private:
            # An answer to something private stays private, wherever the commitment is.
            return self.replied.channel
        if self._hidden and self._draft.refers and not self.link:
            placing.refuse_if_shut_out(self._book, self._sender, self._draft, subject)
        if source := subject or self.link or self.replied:
            return source.channel
        return (self.correlation_id and placing.home_of(self._book, self._sender, self.correlation_id)) or GENERAL
