"""Follows entries one by one, checking each against the one before it and against the checkpoints."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from messaging import hashing
from messaging.models import Entry
from telemetry.proof.faults import UNREADABLE, Fault
from telemetry.proof.seals import Seal


class Chain:
    def __init__(self, trusted: Collection[str], seq: int = 0, hash: str = hashing.GENESIS) -> None:
        self.seq, self.hash = seq, hash
        # The latest position that a checkpoint vouches for.
        self.signed = 0
        self._trusted = trusted
        self._ahead: dict[int, list[Seal]] = defaultdict(list)

    def expect(self, seals: Iterable[Seal]) -> None:
        """Takes checkpoints for this position or later ones."""
        for seal in seals:
            self._ahead[seal.seq].append(seal)
        self._check_seals()

    def add(self, entry: Entry) -> None:
        seq = self.seq + 1
        if entry.seq != seq:
            raise Fault(seq, f"the entry is missing, and entry {entry.seq} is in its place.")
        if entry.format != hashing.FORMAT:
            raise Fault(seq, "the entry was altered, or has a format that this version does not know.")
        try:
            intact = hashing.entry_hash(entry) == entry.hash
        except UNREADABLE:
            intact = False
        if not intact:
            raise Fault(seq, "the entry was altered: it does not match its hash.")
        if entry.previous_hash != self.hash:
            raise Fault(max(1, self.seq), f"entry {seq} does not follow from the one before: one was rewritten.")
        self.seq, self.hash = seq, entry.hash
        if seq in self._ahead:
            self._check_seals()

    def reach(self, seq: int) -> None:
        if self.seq < seq:
            raise Fault(self.seq + 1, "the entry is missing.")

    def end_at(self, seq: int, hash: str) -> None:
        """Checks that this is the end which the ledger's head, or an export's last line, states."""
        self.reach(seq)
        if self._ahead:
            furthest = self._ahead[max(self._ahead)][0]
            furthest.check(self._trusted)
            raise Fault(self.seq + 1, f"the ledger was cut short: a checkpoint shows that it reached {furthest.seq}.")
        if (self.seq, self.hash) != (seq, hash):
            raise Fault(self.seq, "the last entry is not the one that is recorded as the ledger's end.")

    def _check_seals(self) -> None:
        for seal in self._ahead.pop(self.seq, ()):
            seal.check(self._trusted)
            if seal.hash != self.hash:
                raise Fault(
                    self.seq,
                    f"its hash is not the one signed at {seal.signed_at}. The chain was rewritten from a position "
                    f"between {min(self.signed + 1, self.seq)} and {self.seq}.",
                )
            self.signed = self.seq
