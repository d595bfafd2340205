"""The REST results, with each message cut to a length. A cut message says how to read the rest."""

from dataclasses import dataclass
from typing import TypeVar

from msgspec import UNSET, UnsetType
from msgspec.structs import astuple

from commitments import gate, models, outcomes
from messaging.models import Message
from qhorus_site.wire import outputs

T = TypeVar("T")
# In this order they make up the text that an offset counts through.
BODY = ("content", "data", "telemetry")
ECHO_CHARS = 2000
CHARS_PER_ITEM = 100


class Excerpt(outputs.Message, kw_only=True):
    # A stretch of the JSON text of `data` or `telemetry`, when that does not fit whole.
    data_text: str | UnsetType = UNSET
    telemetry_text: str | UnsetType = UNSET
    next_offset: int | None = None
    note: str | UnsetType = UNSET


def excerpt(row: Message, offset: int, chars: int) -> outputs.Message:
    whole = outputs.Message.of(row)
    total = sum(len(getattr(row, name) or "") for name in BODY)
    if offset == 0 and total <= chars:
        return whole
    shown, start, end = Excerpt(*astuple(whole)), offset, offset + chars
    for name in BODY:
        text = getattr(row, name) or ""
        piece = text[max(start, 0) : max(end, 0)]
        if piece != text:
            setattr(shown, name, None)
            if piece:
                setattr(shown, name if name == "content" else f"{name}_text", piece)
        start, end = start - len(text), end - len(text)
    if end < 0:
        shown.next_offset = offset + chars
        shown.note = f"Cut, with {-end:,} characters to go: call get_message(id={row.id}, offset={offset + chars})."
    return shown


@dataclass(frozen=True, slots=True)
class Cut:
    """Shows `chars` characters of each message. When that is few, lists keep only their latest few items too."""

    chars: int

    def message(self, row: Message) -> outputs.Message:
        return excerpt(row, 0, self.chars)

    def commitment(self, row: models.Commitment) -> outputs.Commitment:
        shown = outputs.Commitment.of(row)
        shown.advisories = self._latest(shown.advisories)
        return shown

    def outcome(self, found: outcomes.Outcome) -> outputs.Outcome:
        reply = self.message(found.reply) if found.reply else None
        return outputs.Outcome(found.status, self.commitment(found.commitment), reply, self._latest(found.advisories))

    def sent(self, sent: gate.Sent, found: outcomes.Outcome | None) -> outputs.Sent:
        # The sender knows what it wrote, so the room goes to the reply.
        message = excerpt(sent.message, 0, min(self.chars, ECHO_CHARS))
        commitment = self.commitment(sent.commitment) if sent.commitment else None
        return outputs.Sent(message, commitment, message.advisories, self.outcome(found) if found else UNSET)

    def job(self, job: gate.Job) -> outputs.Job:
        handoffs = [self.message(row) for row in self._latest(job.handoffs)]
        return outputs.Job(self.commitment(job.commitment), self.message(job.request), handoffs)

    def _latest(self, items: list[T]) -> list[T]:
        return items[-1 - self.chars // CHARS_PER_ITEM :]
