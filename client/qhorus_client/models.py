"""What the server returns, and the optional fields of a send."""

from datetime import datetime, timedelta
from typing import Any, Generic, Literal, Self, TypedDict, TypeVar

from msgspec import Struct

from qhorus_client.errors import NotFulfilled

T = TypeVar("T")

MessageType = Literal["QUERY", "COMMAND", "STATUS", "RESPONSE", "DONE", "DECLINE", "FAILURE", "HANDOFF", "EVENT"]
State = Literal["OPEN", "ACKNOWLEDGED", "FULFILLED", "DECLINED", "FAILED", "DELEGATED", "EXPIRED"]
Status = Literal["pending", "input_required", "fulfilled", "declined", "failed", "expired", "cancelled"]
# Seconds, or an ISO 8601 duration such as "PT5M".
Duration = float | str | timedelta
Deadline = Duration | datetime


class Fields(TypedDict, total=False):
    data: Any
    channel: str | None
    correlation_id: str | None
    in_reply_to: int | None
    commitment_id: int | None
    idempotency_key: str | None


class RequestFields(Fields, total=False):
    deadline: Deadline | None
    max_attempts: int | None


class SendFields(RequestFields, total=False):
    target: str | None
    telemetry: dict[str, Any] | None


class Advisory(Struct, frozen=True):
    code: str
    detail: str


class Message(Struct, frozen=True):
    id: int
    type: MessageType
    channel: str
    sender: str
    target: str | None
    content: str | None
    data: Any
    telemetry: Any
    correlation_id: str | None
    in_reply_to: int | None
    commitment_id: int | None
    chain_id: int | None
    deadline: datetime | None
    notice: str | None
    advisories: list[Advisory]
    created_at: datetime
    redacted: bool


class Commitment(Struct, frozen=True):
    id: int
    correlation_id: str | None
    channel: str
    message_type: MessageType
    state: State
    requester: str
    target: str | None
    obligor: str | None
    parent_id: int | None
    chain_id: int
    about_id: int | None
    delegated_to: str | None
    summary: str | None
    created_at: datetime
    expires_at: datetime | None
    overdue: bool
    acknowledged_at: datetime | None
    attempt: int
    lease_expires_at: datetime | None
    resolved_at: datetime | None
    resolved_by: str | None
    resolution: str | None
    reply_id: int | None
    advisories: list[Advisory]

    @property
    def active(self) -> bool:
        return self.state in ("OPEN", "ACKNOWLEDGED")


class Outcome(Struct, frozen=True):
    """What became of a request. `reply` is the closing message, or the question for `input_required`."""

    status: Status
    commitment: Commitment
    reply: Message | None
    advisories: list[Advisory]

    @property
    def content(self) -> str | None:
        return self.reply.content if self.reply else None

    @property
    def data(self) -> Any:
        return self.reply.data if self.reply else None

    def raise_for_status(self) -> Self:
        """Raises `NotFulfilled` unless the request was fulfilled."""
        if self.status != "fulfilled":
            said = f": {self.content}" if self.content else "."
            raise NotFulfilled(f"Request {self.commitment.chain_id} is {self.status}{said}", self)
        return self


class Sent(Struct, frozen=True):
    message: Message
    commitment: Commitment | None
    advisories: list[Advisory]
    outcome: Outcome | None = None


class Claimed(Struct, frozen=True):
    commitment: Commitment
    request: Message
    handoffs: list[Message]


class Agent(Struct, frozen=True):
    name: str
    capabilities: list[str]
    admin: bool
    disabled: bool
    created_at: datetime
    last_seen_at: datetime | None


class Me(Struct, frozen=True):
    agent: Agent
    owes: list[Commitment]
    owed: list[Commitment]
    bookmark: int
    truncated: bool


class Page(Struct, Generic[T], frozen=True):
    results: list[T]
    cursor: int = 0
    next: str | None = None
