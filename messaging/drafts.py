"""A message as its sender wrote it, before the gate has filled in the rest."""

from datetime import datetime, timedelta
from typing import Any

from msgspec import Struct

from messaging import limits
from messaging.input import readings
from messaging.input.jsontext import Cleaner
from messaging.input.readings import Reading
from messaging.refusals import Invalid, TooLarge
from messaging.vocabulary import CLOSING_REPLIES, REQUESTS, MessageType


class Body(Struct, frozen=True):
    """The part that redaction erases. Data and telemetry are JSON text."""

    content: str | None = None
    data: str | None = None
    telemetry: str | None = None
    size: int = 0
    replaced: bool = False

    @classmethod
    def of(cls, content: str | None = None, data: Any = None, telemetry: Any = None) -> "Body":
        clean = Cleaner()
        parts = (
            None if content is None else clean.text(content),
            None if data is None else clean.json(data),
            None if telemetry is None else clean.json(telemetry),
        )
        size = sum([len(part.encode()) for part in parts if part])
        if size > limits.MESSAGE_BYTES:
            raise TooLarge(
                f"Content, data and telemetry come to {size:,} bytes, and a message holds at most 1 MiB "
                f"({limits.MESSAGE_BYTES:,}). Store the rest elsewhere and send its address."
            )
        return cls(*parts, size, clean.replaced)

    @property
    def has_content(self) -> bool:
        return self.content is not None and self.content != "" and not self.content.isspace()


class Draft(Struct, frozen=True):
    type: MessageType
    body: Body = Body()
    channel: str | None = None
    target: str | None = None
    correlation_id: str | None = None
    in_reply_to: int | None = None
    commitment_id: int | None = None
    deadline: datetime | timedelta | None = None
    max_attempts: int | None = None
    idempotency_key: str | None = None
    reading: Reading | None = None

    @classmethod
    def of(
        cls, type: MessageType, content: str | None = None, data: Any = None, telemetry: Any = None, **fields: Any
    ) -> "Draft":
        """From the fields of a send, each already read by `messaging.input`."""
        reading = readings.reading(telemetry) if telemetry and type == MessageType.EVENT else None
        return cls(type, Body.of(content, data, telemetry), reading=reading, **fields)

    def __post_init__(self) -> None:
        kind = self.type
        if kind in REQUESTS:
            if not self.body.has_content and self.body.data is None:
                raise Invalid(f"A {kind} needs content or data that says what is asked.")
        elif self.deadline is not None or self.max_attempts is not None:
            field = "max_attempts" if self.deadline is None else "deadline"
            raise Invalid(f"{field}: only a QUERY or COMMAND takes one, not a {kind}. The requester can extend it.")
        if kind in CLOSING_REPLIES:
            if not self.refers:
                raise Invalid(f"A {kind} needs a reference: commitment_id, correlation_id or in_reply_to.")
            if kind in (MessageType.DECLINE, MessageType.FAILURE) and not self.body.has_content:
                raise Invalid(f"A {kind} needs its reason in content.")
            if kind == MessageType.HANDOFF and self.target is None:
                raise Invalid("A HANDOFF needs a target: an agent's name, 'capability:<tag>' or 'staff'.")

    @property
    def refers(self) -> bool:
        return self.commitment_id is not None or self.correlation_id is not None or self.in_reply_to is not None
