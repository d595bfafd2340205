"""What staff do by hand. Each act is a message from `staff:<username>` that carries their reason."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import assert_never

from commitments import queries
from commitments.gate import moves
from commitments.gate.book import Book
from commitments.gate.deadlines import on_contact, require_active
from commitments.gate.dispatch import Order
from commitments.gate.sending import Sending
from commitments.models import Commitment
from commitments.rules.states import Resolution
from messaging import history
from messaging.drafts import Body, Draft
from messaging.input import times
from messaging.parties import Party
from messaging.refusals import Conflict, Forbidden, Invalid, NotFound
from messaging.vocabulary import REQUESTS, MessageType


class Act(StrEnum):
    FULFIL = "fulfil"
    DECLINE = "decline"
    FAIL = "fail"
    REASSIGN = "reassign"
    CANCEL = "cancel"
    EXTEND = "extend"
    NUDGE = "nudge"
    RETRY = "retry"


def _reason(party: Party, text: str) -> Body:
    if party.is_agent:
        raise Forbidden("Only staff may do this.")
    if not (reason := Body.of(text.strip())).has_content:
        raise Invalid("reason: say why, for the parties and the record.")
    return reason


@dataclass
class StaffAct(Order[Commitment]):
    """Gives the commitment that the act changed or opened."""

    party: Party
    commitment_id: int
    act: Act
    reason: str
    # The commitment's `version` as staff saw it. If it has moved on since, the act is refused as `changed`.
    seen_version: int | None = None
    answer: str | None = None
    target: str | None = None
    deadline: datetime | timedelta | None = None

    def commitment_ids(self) -> Iterable[int]:
        return (self.commitment_id,)

    def run(self, book: Book, party: Party) -> Commitment:
        reason = _reason(party, self.reason)
        subject = self._subject(book)
        query = subject.message_type == MessageType.QUERY
        match self.act:
            case Act.FULFIL:
                body = Body.of(self.answer, {"reason": reason.content}) if self.answer else reason
                return self._reply(book, subject, MessageType.RESPONSE if query else MessageType.DONE, body)
            case Act.DECLINE:
                return self._reply(book, subject, MessageType.DECLINE, reason)
            case Act.FAIL:
                # The reply must fit the type, and a QUERY cannot fail.
                return self._reply(book, subject, MessageType.DECLINE if query else MessageType.FAILURE, reason)
            case Act.REASSIGN:
                return self._reassign(book, subject, reason)
            case Act.CANCEL:
                return moves.call_off(book, subject, party, Resolution.CANCELLED, reason)
            case Act.EXTEND:
                if self.deadline is None:
                    raise Invalid(f"deadline: say until when. {times.DEADLINES}")
                due = times.due(self.deadline, book.now)
                if subject.expires_at and due < subject.expires_at:
                    raise Invalid(
                        f"deadline: that is earlier than commitment {subject.id}'s, {subject.expires_at:%FT%TZ}. "
                        "A length of time counts from now."
                    )
                return moves.set_deadline(book, subject, party, due, reason)
            case Act.NUDGE:
                return self._reply(book, subject, MessageType.STATUS, reason)
            case Act.RETRY:
                return self._retry(book, subject, reason)
            case _:
                assert_never(self.act)

    def _subject(self, book: Book) -> Commitment:
        if (named := book.find(self.commitment_id)) is None:
            raise NotFound(f"There is no commitment {self.commitment_id}.")
        [named] = on_contact(book, [named])
        if self.seen_version is not None and named.version > self.seen_version:
            raise Conflict("changed", f"Commitment {named.id} has changed since you saw it. It is now {named.state}.")
        if self.act not in (Act.CANCEL, Act.EXTEND, Act.RETRY):
            return require_active(named)
        [last] = on_contact(book, [book.last(named)])
        if self.act != Act.RETRY:
            return require_active(last)
        if last.active:
            raise Conflict("still_active", f"Commitment {last.id} is still {last.state}. Reassign or cancel it.")
        return last

    def _reply(self, book: Book, subject: Commitment, kind: MessageType, body: Body) -> Commitment:
        Sending(book, self.party, Draft(kind, body, commitment_id=subject.id)).reply()
        return book[subject.id]

    def _reassign(self, book: Book, subject: Commitment, reason: Body) -> Commitment:
        target = self.target or book[subject.chain_id].target
        if target is None:
            raise Invalid("target: the request named none, so say who should have it.")
        due = self.deadline and times.due(self.deadline, book.now)
        draft = Draft(MessageType.HANDOFF, reason, target=target, commitment_id=subject.id)
        sent = Sending(book, self.party, draft, {"deadline": due}).reply(expires_at=due or subject.expires_at)
        return book[sent.message.id]

    def _retry(self, book: Book, last: Commitment, reason: Body) -> Commitment:
        book.flush()
        for earlier in on_contact(book, book.adopt(queries.about([last.chain_id]))):
            if earlier.active:
                raise Conflict(
                    "still_active", f"This was already retried as commitment {earlier.id}, still {earlier.state}."
                )
        request = history.load([last.chain_id])[last.chain_id]
        if request.redacted:
            raise Conflict("redacted", f"The text of request {request.id} was erased, so it cannot be sent again.")
        draft = Draft(
            MessageType(request.type),
            Body(request.content, request.data, request.telemetry, request.size),
            channel=last.channel,
            target=self.target or request.target,
            # As long as the requester gave the first time, counted from now.
            deadline=self.deadline or (request.deadline and request.deadline - request.created_at),
            max_attempts=last.max_attempts,
        )
        sent = Sending(book, self.party, draft).request(
            requester=last.requester, correlation_id=last.correlation_id, about_id=last.chain_id
        )
        opened = book[sent.message.id]
        book.post(self.party, MessageType.STATUS, reason, [opened])
        return opened


@dataclass
class Record(Order[Commitment]):
    """An obligation recorded by hand. It is outside any conversation, unless the draft names one."""

    party: Party
    draft: Draft
    reason: str
    # An agent's name. By default the requester is the member of staff.
    requester: str | None = None

    def run(self, book: Book, party: Party) -> Commitment:
        reason = _reason(party, self.reason)
        if self.draft.type not in REQUESTS:
            raise Invalid(f"type: an obligation is a QUERY or a COMMAND, not a {self.draft.type}.")
        sending = Sending(book, party, self.draft)
        requester = book.directory.agent(self.requester).party() if self.requester else party
        book.directory.channel(requester, sending.reference.channel(None))
        sent = sending.request(requester=requester.name, correlation_id=self.draft.correlation_id)
        opened = book[sent.message.id]
        book.post(party, MessageType.STATUS, reason, [opened])
        return opened
