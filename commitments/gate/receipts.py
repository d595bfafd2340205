"""Idempotency: a call that repeats a key stores nothing, and gets the messages that the first call stored."""

from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from messaging.db.sql import marks
from messaging.drafts import Body
from messaging.hashing import canonical
from messaging.input import jsontext
from messaging.ledger import MESSAGES, Ledger
from messaging.models import Message
from messaging.parties import Party
from messaging.refusals import Conflict, quote
from messaging.vocabulary import Notice


def receipt(key: str | None, *call: Any) -> dict[str, str]:
    """The fields that tie a message to the call that made it."""
    return {"idempotency_key": key, "fingerprint": sha256(canonical(call)).hexdigest()[:32]} if key else {}


class Receipts:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._messages: dict[tuple[str, str], list[Message]] = {}
        # How many keys to take for new, which leaves their look-up to the ledger's next flush.
        self.may_assume = 0

    def load(self, wanted: Iterable[tuple[str, str]]) -> None:
        keys = defaultdict(list)
        for sender, key in wanted:
            if (sender, key) not in self._messages:
                self._messages[sender, key] = []
                if len(assumed := self._ledger.assumed_new) < self.may_assume:
                    assumed.append((sender, key))
                else:
                    keys[sender].append(key)
        for sender, own in keys.items():
            found = MESSAGES.where(f"sender = %s AND idempotency_key IN ({marks(own)})", [sender, *own])
            for message in sorted(found, key=lambda m: m.id):
                self.keep(message)

    def keep(self, message: Message) -> None:
        if message.idempotency_key:
            self._messages[message.sender, message.idempotency_key].append(message)

    def earlier(self, sender: Party, receipt: dict[str, str], body: Body | None = None) -> list[Message]:
        if not receipt:
            return []
        key = receipt["idempotency_key"]
        self.load([(sender.name, key)])
        found = self._messages[sender.name, key]
        if found and (found[0].fingerprint != receipt["fingerprint"] or (body and _differs(body, found[0]))):
            use = "a claim" if found[0].notice == Notice.CLAIMED else f"message {found[0].id}"
            raise Conflict(
                "idempotency_conflict",
                f"You used the idempotency key {quote(key)} for {use}, with a different body. "
                "Repeat that call exactly, or use a new key.",
            )
        return found


def _differs(body: Body, stored: Message) -> bool:
    if stored.redacted:
        # All that is left to compare.
        return body.size != stored.size
    pairs = ((body.data, stored.data), (body.telemetry, stored.telemetry))
    return body.content != stored.content or any(a != b and _sorted(a) != _sorted(b) for a, b in pairs)


def _sorted(json: str | None) -> bytes:
    # A retry may list an object's keys in another order.
    return jsontext.encode_sorted(jsontext.decode(json or "null"))
