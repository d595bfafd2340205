"""The commitments as one write transaction sees them: loaded once, changed in memory, and saved in bulk."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from commitments import queries
from commitments.gate.receipts import Receipts
from commitments.models import Commitment
from commitments.queries import COMMITMENTS
from commitments.rules.states import State
from messaging.drafts import Body
from messaging.input.readings import Reading
from messaging.ledger import MESSAGES, Ledger
from messaging.models import Message
from messaging.parties import Party, target_for
from messaging.policies import Policies
from messaging.vocabulary import EVERYONE, REQUESTS, STAFF, Advisory, MessageType

NO_BODY = Body()


class Book:
    """Each `open` and `change` is stated in the ledger entry of the next message that is posted."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.directory, self.now = ledger, ledger.directory, ledger.now
        self.policies = Policies(ledger)
        self.receipts = Receipts(ledger)
        self.opened: list[int] = []
        self.advised: list[Message] = []
        # Where each kind of claim has read up to.
        self.queues: dict[tuple[str, str | None], Iterator[Commitment]] = {}
        # The messages of this transaction, and the latest commitment that it opened in each conversation.
        self.posted: dict[int, Message] = {}
        self.latest: dict[str | None, int] = {}
        # The channels that each conversation has used, before this transaction and in it.
        self.stored_channels: dict[str, set[str]] = {}
        self.posted_channels: defaultdict[str | None, set[str]] = defaultdict(set)
        self._known: dict[int, Commitment] = {}
        self._unsaved_conversations: set[str | None] = set()
        self._unstated: list[dict[str, Any]] = []

    def load(self, ids: Iterable[int]) -> None:
        self.adopt(queries.by_ids(set(ids) - self._known.keys()))

    def adopt(self, rows: Iterable[Commitment]) -> list[Commitment]:
        """Rows from a query, each as this transaction has since changed it."""
        return [self._known.setdefault(row.id, row) for row in rows]

    def find(self, id: int) -> Commitment | None:
        if id not in self._known:
            self.load([id])
        return self._known.get(id)

    def __getitem__(self, id: int) -> Commitment:
        return self.find(id) or self._known[id]

    def chain(self, link: Commitment) -> list[Commitment]:
        if link.depth == 1 and link.state != State.DELEGATED:
            return [link]
        self.flush_conversation(link.correlation_id)
        return self.adopt(queries.chains([link.id]))

    def last(self, link: Commitment) -> Commitment:
        return self.chain(link)[-1] if link.state == State.DELEGATED else link

    def open(self, summary: str | None, size: int, **stated: Any) -> Commitment:
        id = self.ledger.next_seq
        stated = {name: value for name, value in stated.items() if value is not None}
        stated["id"] = self.latest[stated.get("correlation_id")] = id
        self.opened.append(id)
        self._unstated.append(stated)
        return self._keep(COMMITMENTS.new(summary=summary, size=size, created_at=self.now, version=id, **stated))

    def change(self, commitment: Commitment, **stated: Any) -> Commitment:
        self._unstated.append({"id": commitment.id, **stated})
        return self.amend(commitment, version=self.ledger.next_seq, **stated)

    def amend(self, commitment: Commitment, **unstated: Any) -> Commitment:
        """A change that the ledger does not record, which only a lease's expiry is."""
        return self._keep(COMMITMENTS.changed(self._known[commitment.id], unstated))

    def _keep(self, commitment: Commitment) -> Commitment:
        self._known[commitment.id] = commitment
        self.ledger.keep(COMMITMENTS, commitment, commitment.id)
        self._unsaved_conversations.add(commitment.correlation_id)
        return commitment

    def post(
        self,
        sender: Party,
        kind: MessageType,
        body: Body = NO_BODY,
        on: Sequence[Commitment] = (),
        advisories: Sequence[Advisory] = (),
        reading: Reading | None = None,
        **fields: Any,
    ) -> Message:
        """Stores a message. It reaches the parties of all that it is `on`, and takes its references from the last."""
        message = MESSAGES.new(
            type=kind,
            sender=sender.name,
            content=body.content,
            data=body.data,
            telemetry=body.telemetry,
            size=body.size,
            advisories=advisories or None,
            **fields,
        )
        if on:
            subject = on[-1]
            message.commitment_id, message.chain_id, message.about_id = subject.id, subject.chain_id, subject.about_id
            message.correlation_id, message.subject = subject.correlation_id, subject
            message.channel = message.channel or subject.channel
            if message.in_reply_to is None and kind not in REQUESTS:
                message.in_reply_to = subject.chain_id
        self.ledger.post(message, _audience(message, on), self._unstated, reading)
        self._unstated = []
        self._unsaved_conversations.add(message.correlation_id)
        self.posted[message.id] = message
        self.posted_channels[message.correlation_id].add(message.channel)
        self.receipts.keep(message)
        if message.notice is None:
            self.policies.count(message)
        if advisories:
            self.advised.append(message)
        return message

    def flush(self) -> None:
        """Saves what is in memory, so that a query sees it."""
        self.ledger.flush()
        self._unsaved_conversations.clear()

    def flush_conversation(self, correlation_id: str | None) -> None:
        if correlation_id in self._unsaved_conversations:
            self.flush()


def _audience(message: Message, on: Sequence[Commitment]) -> Collection[str]:
    if message.type == MessageType.EVENT:
        return ()
    addresses = {message.target or (EVERYONE if message.type in REQUESTS else None)}
    for commitment in on:
        addresses.update((commitment.requester, commitment.obligor))
    # Staff have no inbox: they read the admin.
    return [address for address in addresses if address and address != message.sender and target_for(address) != STAFF]
