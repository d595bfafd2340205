"""A send: find what it refers to, check it, and only then store it with its effect."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.conf import settings

from commitments.gate import moves, targets
from commitments.gate.book import Book
from commitments.gate.dispatch import Order
from commitments.gate.receipts import receipt
from commitments.gate.references import Reference
from commitments.models import Commitment
from commitments.rules import integrity, matching, states
from commitments.rules.standing import answers_for, may_take, owes
from commitments.rules.states import Resolution
from messaging import limits
from messaging.drafts import Draft
from messaging.input import times
from messaging.models import Message
from messaging.parties import Party, target_for
from messaging.refusals import Conflict, Forbidden
from messaging.vocabulary import CLOSING_REPLIES, REQUESTS, STAFF, Advisory, MessageType


class Sent(NamedTuple):
    message: Message
    commitment: Commitment | None
    replayed: bool = False


@dataclass
class Send(Order[Sent]):
    party: Party
    draft: Draft

    def commitment_ids(self) -> Iterable[int]:
        return () if self.draft.commitment_id is None else (self.draft.commitment_id,)

    @property
    def key(self) -> str | None:
        return self.draft.idempotency_key

    @property
    def size(self) -> int:
        return self.draft.body.size

    def run(self, book: Book, party: Party) -> Sent:
        d = self.draft
        names = [name and name.lower() for name in (d.channel, d.target)]
        ticket = receipt(
            self.key, d.type, names, d.correlation_id, d.in_reply_to, d.commitment_id, d.deadline, d.max_attempts
        )
        if earlier := book.receipts.earlier(party, ticket, d.body):
            id = earlier[0].commitment_id
            commitment = None if id is None else book[id]
            visible = commitment and book.directory.can_see(party, commitment.channel)
            return Sent(earlier[0], commitment if visible else None, replayed=True)
        sending = Sending(book, party, d, ticket)
        if d.type in REQUESTS:
            return sending.request()
        if d.type == MessageType.EVENT or not d.refers:
            return sending.note()
        return sending.reply()


class Sending:
    """One message on its way through the gate."""

    def __init__(self, book: Book, sender: Party, draft: Draft, fields: dict[str, Any] | None = None) -> None:
        self.book, self.sender, self.draft, self.fields = book, sender, draft, fields or {}
        self.reference = Reference(book, sender, draft)
        self.target = targets.spelled(book.directory, draft.target)
        self.advisories: list[Advisory] = []

    def note(self) -> Sent:
        """An EVENT, or a STATUS with no reference."""
        link = self.reference.link
        self._place(link)
        self._check_references()
        self._admit()
        return self._post(*[link] if link else [])

    def request(self, **overrides: Any) -> Sent:
        """`overrides` are for staff, who can open a commitment on another party's behalf."""
        book, draft = self.book, self.draft
        deadline = draft.deadline and times.due(draft.deadline, book.now)
        about = self._asked_about()
        self._place(about)
        self._check_references()
        requester = overrides.get("requester", self.sender.name)
        if targets.nobody_may_take(book.directory, self.target, self.channel, (requester,)):
            self.advisories.append(integrity.NO_CAPABLE_AGENT)
        self._admit()

        fields = {
            "correlation_id": self.reference.correlation_id or _new_correlation_id(book),
            "channel": self.channel,
            "message_type": draft.type,
            "requester": requester,
            "expires_at": deadline or self._default_deadline(),
            "advisories": self.advisories or None,
        }
        if about:
            book.change(about, questioned=True)
            fields |= {"about_id": about.chain_id, "is_question": True, "correlation_id": about.correlation_id}
        opened = moves.open_chain(book, self.target, draft.body, draft.max_attempts, **fields | overrides)
        return self._post(opened, deadline=deadline)

    def reply(self, **child: Any) -> Sent:
        """`child` is for staff, whose HANDOFF can set a new deadline."""
        book, sender, kind = self.book, self.sender, self.draft.type
        meant = matching.meant_by_reply(sender, kind, self.reference.named_channel, self.reference.candidates())
        subject = max(meant, key=lambda c: c.id, default=None)
        self._place(subject)
        if subject is None:
            self._check_thread()
            self.advisories.append(integrity.UNKNOWN_COMMITMENT)
            self._admit()
            return self._post()
        if matching.is_nudge(sender, kind, subject):
            self._admit(subject)
            if self.target is None and subject.obligor is None:
                # Unassigned work has no obligor to tell, so the nudge goes to whoever may take it.
                self.target = subject.target
            return self._post(*sorted(meant, key=lambda c: c.id))

        self._check_reply(subject)
        self._admit(subject)
        subject = moves.advise(book, subject, self.advisories)
        if not subject.active:
            return self._post(subject)
        if kind == MessageType.STATUS:
            return self._post(moves.acknowledge(book, subject, sender) if answers_for(sender, subject) else subject)
        return self._close(subject, child)

    def _close(self, subject: Commitment, child: dict[str, Any]) -> Sent:
        book, sender, kind = self.book, self.sender, self.draft.type
        facts: dict[str, Any] = {"obligor": sender.name} if may_take(sender, subject) else {}
        if kind == MessageType.HANDOFF:
            facts["delegated_to"] = self.target
        resolution = Resolution.REPLY if sender.is_agent else Resolution.STAFF
        links = [moves.close(book, subject, states.after(subject.state, kind), sender, resolution, **facts)]
        if kind == MessageType.HANDOFF:
            child = {"handed_by": sender.name, "advisories": self.advisories or None, **child}
            links.append(moves.open_child(book, subject, self.target, self.draft.body.size, **child))
        sent = self._post(*links)
        moves.withdraw_questions(book, links[0])
        return sent

    def _asked_about(self) -> Commitment | None:
        """Finds the work that a clarifying question is about, and addresses the question to its requester."""
        if self.draft.type != MessageType.QUERY or not self.draft.refers or not self.sender.is_agent:
            return None
        reference = self.reference
        found = matching.asked_about(self.sender, self.target, reference.named_channel, reference.candidates())
        # A question that comes too late still goes to the requester, and not to everyone.
        asked = found[0] if found else reference.link if reference.link and owes(self.sender, reference.link) else None
        if asked and self.target is None:
            self.target = target_for(asked.requester)
        return found[0] if found else None

    def _default_deadline(self) -> datetime | None:
        if self.draft.type != MessageType.QUERY:
            return None
        channel = self.book.directory.channels[self.channel.lower()]
        default = channel.default_query_deadline or settings.QHORUS_DEFAULT_QUERY_DEADLINE
        return self.book.now + default if default else None

    def _place(self, subject: Commitment | None) -> None:
        self.channel = self.reference.channel(subject)

    def _check_thread(self) -> None:
        replied = self.reference.replied
        self.advisories += integrity.check_thread(self.draft.in_reply_to, replied and replied.channel, self.channel)

    def _check_references(self) -> None:
        self._check_thread()
        if self.reference.dangles:
            self.advisories.append(integrity.UNKNOWN_COMMITMENT)

    def _check_reply(self, subject: Commitment) -> None:
        sender, kind = self.sender, self.draft.type
        late_nudge = kind == MessageType.STATUS and subject.requester == sender.name
        if subject.target == STAFF and sender.is_agent and not late_nudge:
            raise Forbidden(f"Commitment {subject.id} is for staff, so only a person can answer it, in the admin.")
        if not subject.active:
            self.advisories.append(integrity.already_closed(subject))
            return
        if self.channel != subject.channel:
            self._check_requester_sees(subject)
        self._check_thread()
        self.advisories += integrity.check_reply(sender, kind, self.channel, subject)
        if kind == MessageType.HANDOFF:
            self._check_handoff(subject)

    def _check_requester_sees(self, subject: Commitment) -> None:
        requester = self.book.directory.agents.get(subject.requester.lower())
        if requester and not self.book.directory.can_see(requester.party(), self.channel):
            detail = f"The requester cannot see '{self.channel}'. Reply on '{subject.channel}' instead."
            raise Conflict("cross_channel", detail)

    def _check_handoff(self, subject: Commitment) -> None:
        book, sender = self.book, self.sender
        if subject.depth >= limits.CHAIN_LINKS:
            detail = f"A chain holds at most {limits.CHAIN_LINKS} commitments. Finish, decline or fail this one."
            raise Conflict("delegation_too_deep", detail)
        targets.check_reachable(book.directory, self.target, [subject.channel])
        if sender.is_agent:
            taker = sender.name if may_take(sender, subject) else None
            self.advisories += integrity.check_handoff(self.target, [taker, *(c.obligor for c in book.chain(subject))])
        if targets.nobody_may_take(book.directory, self.target, subject.channel, (subject.requester, sender.name)):
            self.advisories.append(integrity.NO_CAPABLE_AGENT)

    def _admit(self, subject: Commitment | None = None) -> None:
        """The last checks that can refuse."""
        directory, sender, kind = self.book.directory, self.sender, self.draft.type
        targets.check_reachable(directory, self.target, [self.channel])
        if sender.is_agent:
            channel = directory.channels[self.channel.lower()]
            # Finished work is never turned away.
            if not (subject and kind in CLOSING_REPLIES and answers_for(sender, subject)):
                self.book.policies.check(sender, channel, kind)
            if self.advisories and (channel.strict or (subject and directory.channels[subject.channel.lower()].strict)):
                integrity.refuse_strictly(self.advisories)
        if self.draft.body.replaced:
            self.advisories.append(integrity.TEXT_REPLACED)

    def _post(self, *on: Commitment, **fields: Any) -> Sent:
        draft = self.draft
        message = self.book.post(
            self.sender,
            draft.type,
            draft.body,
            on,
            self.advisories,
            draft.reading,
            channel=self.channel,
            target=self.target,
            correlation_id=self.reference.correlation_id,
            in_reply_to=draft.in_reply_to,
            **self.fields,
            **fields,
        )
        return Sent(message, on[-1] if on else None)


def _new_correlation_id(book: Book) -> str:
    # Starts with the time, so that new conversations sit side by side in the indexes.
    return f"{int(book.now.timestamp() * 1000):012x}-{next(book.ledger.random)[:16]}"
