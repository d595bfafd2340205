"""What each call returns. These classes are also the OpenAPI schema's."""

from collections.abc import Callable
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any, Self

import msgspec
from msgspec import UNSET, Raw, Struct, UnsetType
from msgspec.structs import replace

from commitments import gate, lookups, models, outcomes
from commitments.rules.states import Resolution, State
from messaging import history
from messaging import models as messaging
from messaging.live.presence import presence
from messaging.refusals import Refusal
from messaging.vocabulary import Advisory, MessageType, Notice

encode = msgspec.json.encode
_getters: dict[type, Callable[[Any], tuple[Any, ...]]] = {}


class Row(Struct):
    @classmethod
    def copy_of(cls, row: Any) -> Self:
        """Takes each field from the row's attribute of the same name."""
        if cls not in _getters:
            _getters[cls] = attrgetter(*cls.__struct_fields__)
        return cls(*_getters[cls](row))


class Message(Row):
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
    notice: Notice | None
    advisories: list[Advisory]
    created_at: datetime
    redacted: bool

    @classmethod
    def of(cls, row: messaging.Message) -> Self:
        shown = cls.copy_of(row)
        # Stored JSON goes out as the text that it is.
        shown.data, shown.telemetry = row.data and Raw(row.data), row.telemetry and Raw(row.telemetry)
        shown.advisories = shown.advisories or []
        return shown


class Commitment(Row):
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
    resolution: Resolution | None
    reply_id: int | None
    advisories: list[Advisory]

    @classmethod
    def of(cls, row: models.Commitment) -> Self:
        shown = cls.copy_of(row)
        shown.advisories = shown.advisories or []
        return shown


class Outcome(Struct):
    status: outcomes.Status
    commitment: Commitment
    reply: Message | None
    advisories: list[Advisory]

    @classmethod
    def of(cls, found: outcomes.Outcome) -> Self:
        reply = Message.of(found.reply) if found.reply else None
        return cls(found.status, Commitment.of(found.commitment), reply, found.advisories)


class Outcomes(Struct):
    results: list[Outcome]
    next: str | None = None


class Sent(Struct):
    message: Message
    commitment: Commitment | None
    advisories: list[Advisory]
    outcome: Outcome | UnsetType = UNSET
    status: int | UnsetType = UNSET

    @classmethod
    def of(cls, sent: gate.Sent, outcome: outcomes.Outcome | None = None) -> Self:
        message = Message.of(sent.message)
        commitment = Commitment.of(sent.commitment) if sent.commitment else None
        return cls(message, commitment, message.advisories, Outcome.of(outcome) if outcome else UNSET)


class Problem(Struct, omit_defaults=True):
    """RFC 9457."""

    type: str
    title: str
    status: int
    code: str
    detail: str
    retry_after: int | None = None
    candidates: list[int] | None = None
    missing: list[int] | None = None

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        code, title = refusal.code, refusal.code.replace("_", " ").capitalize()
        return cls(f"urn:qhorus:problem:{code}", title, refusal.status, code, refusal.detail, **refusal.facts)


class BatchResults(Struct):
    results: list[Any]
    claim: Any | UnsetType = UNSET


class Messages(Struct):
    results: list[Message]
    cursor: int

    @classmethod
    def of(cls, page: history.Page[messaging.Message]) -> Self:
        return cls([Message.of(row) for row in page.results], page.cursor)


class Bookmark(Struct):
    cursor: int


class Commitments(Struct):
    results: list[Commitment]
    next: str | None


class Job(Struct):
    commitment: Commitment
    request: Message
    handoffs: list[Message]


class Jobs(Struct):
    results: list[Job]

    @classmethod
    def of(cls, jobs: list[gate.Job]) -> Self:
        return cls([Job(Commitment.of(c), Message.of(r), [Message.of(h) for h in hs]) for c, r, hs in jobs])


class Renewed(Struct):
    results: list[Commitment]
    missing: list[int]


class Agent(Struct):
    name: str
    capabilities: list[str]
    admin: bool
    disabled: bool
    created_at: datetime
    last_seen_at: datetime | None
    # The prefixes of its working keys, for itself and for admin agents.
    keys: list[str] | UnsetType = UNSET
    # A new key and its prefix, shown once.
    key: str | UnsetType = UNSET
    prefix: str | UnsetType = UNSET

    @classmethod
    def of(cls, row: messaging.Agent) -> Self:
        return cls(row.name, row.capabilities, row.is_admin, row.disabled, row.created_at, presence.last_seen(row))


class Agents(Struct):
    results: list[Agent]

    @classmethod
    def of(cls, listing: list[tuple[messaging.Agent, list[str] | None]]) -> Self:
        return cls([replace(Agent.of(row), keys=UNSET if keys is None else keys) for row, keys in listing])


class Key(Struct):
    key: str
    prefix: str


class Me(Struct):
    agent: Agent
    owes: list[Commitment]
    owed: list[Commitment]
    bookmark: int
    truncated: bool

    @classmethod
    def of(cls, mine: lookups.Standing) -> Self:
        owes, owed = ([Commitment.of(row) for row in rows] for rows in (mine.owes, mine.owed))
        return cls(Agent.of(mine.agent), owes, owed, mine.bookmark, mine.truncated)


class Channel(Row):
    name: str
    creator: str
    created_at: datetime
    private: bool
    members: list[str]
    paused: bool
    allowed_types: list[MessageType] | None
    rate_limit: int | None
    strict: bool
    default_query_deadline: timedelta | None


class Channels(Struct):
    results: list[Channel]


class Entry(Row):
    seq: int
    format: int
    hash: str
    previous_hash: str
    created_at: datetime
    kind: str
    actor: str
    channel: str | None
    correlation_id: str | None
    tool_name: str | None
    duration_ms: float | None
    token_count: int | None
    context_window_pct: float | None
    details: Any

    @classmethod
    def of(cls, row: messaging.Entry) -> Self:
        shown = cls.copy_of(row)
        shown.details = Raw(row.details)
        return shown


class Entries(Struct):
    results: list[Entry]
    cursor: int
