"""Checks that each message's text is what was sent, or that an entry records its erasure."""

from typing import Any

from messaging import hashing
from messaging.models import Entry
from telemetry.proof.faults import UNREADABLE, Fault
from telemetry.proof.redaction import ERASURES, is_blank
from telemetry.proof.scratch import Scratch


class Texts(Scratch):
    """Holds the erased messages whose entry of erasure is still to come."""

    def check(self, seq: int, body: Any, digest: str) -> None:
        if is_blank(body):
            self.put([(seq, 0, None)])
            return
        try:
            intact = hashing.body_digest(body) == digest
        except UNREADABLE:
            intact = False
        if not intact:
            raise Fault(seq, f"the text of message {seq} was altered: it does not match the entry's digest.")

    def account(self, entry: Entry, details: dict[str, Any]) -> None:
        if entry.kind in ERASURES:
            self.take(details["messages"])

    def finish(self) -> None:
        if (seq := self.first()) is not None:
            raise Fault(seq, f"the text of message {seq} was erased, and no entry records a redaction.")
