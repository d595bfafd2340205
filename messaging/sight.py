"""What one party can see, at one moment. Every read starts here."""

from dataclasses import dataclass
from typing import Any

from messaging import directory
from messaging.db.filters import Rows
from messaging.db.sql import run
from messaging.directory import Directory
from messaging.ledger import READ_HEAD
from messaging.parties import SYSTEM, Party
from messaging.refusals import CursorAhead


@dataclass(frozen=True, slots=True)
class Sight:
    party: Party
    directory: Directory
    # Rows past this position may be in a channel that the directory does not know yet.
    seq: int

    @classmethod
    def of(cls, party: Party = SYSTEM) -> "Sight":
        [(seq, _, version)] = run(READ_HEAD)
        current = directory.cache.at(version)
        return cls(current.verify(party), current, seq)

    @property
    def hidden(self) -> list[str]:
        return self.directory.hidden_from(self.party)

    def sees(self, row: Any) -> bool:
        """Whether a message, commitment or entry exists for this party."""
        known = self.directory.channels.get(row.channel.lower())
        return (known or self._newer(row.channel)).admits(self.party)

    def _newer(self, channel: str) -> Any:
        return Sight.of(self.party).directory.channels[channel.lower()]

    def only_visible(self, rows: Rows, channel: str | None = None) -> Rows:
        """Narrows messages, commitments or entries to what the party can see, in one channel or in all."""
        rows = rows.filter(pk__lte=self.seq)
        if channel is not None:
            return rows.filter(channel=self.channel_name(channel))
        return rows.exclude(channel__in=hidden) if (hidden := self.hidden) else rows

    def channel_name(self, channel: str | None) -> str | None:
        return channel and self.directory.channel(self.party, channel).name

    def party_name(self, party: str | None) -> str | None:
        return party and self.directory.party_name(party)

    def check_cursor(self, cursor: int) -> None:
        if cursor > self.seq:
            raise CursorAhead(
                f"The cursor {cursor} is past the ledger's end, {self.seq}, as after a restore. "
                "Read again from an earlier position, such as 0."
            )
