"""The seven states, and what moves a commitment between them."""

from enum import StrEnum

from messaging.vocabulary import MessageType


class State(StrEnum):
    OPEN = "OPEN"
    ACKNOWLEDGED = "ACKNOWLEDGED"
    FULFILLED = "FULFILLED"
    DECLINED = "DECLINED"
    FAILED = "FAILED"
    DELEGATED = "DELEGATED"
    EXPIRED = "EXPIRED"


class Resolution(StrEnum):
    """What closed a commitment."""

    REPLY = "reply"
    STAFF = "staff"
    DEADLINE = "deadline"
    CANCELLED = "cancelled"
    LEASE = "lease"


ACTIVE = frozenset({State.OPEN, State.ACKNOWLEDGED})

# No type of message leads to EXPIRED: a notice does, when the deadline passes or the requester cancels.
LEADS_TO: dict[str, State] = {
    MessageType.STATUS: State.ACKNOWLEDGED,
    MessageType.RESPONSE: State.FULFILLED,
    MessageType.DONE: State.FULFILLED,
    MessageType.DECLINE: State.DECLINED,
    MessageType.FAILURE: State.FAILED,
    MessageType.HANDOFF: State.DELEGATED,
}

# The replies that suit only one type of request.
ANSWERS: dict[str, MessageType] = {
    MessageType.RESPONSE: MessageType.QUERY,
    MessageType.DONE: MessageType.COMMAND,
    MessageType.FAILURE: MessageType.COMMAND,
}


def after(state: str, kind: str) -> str:
    """The state that a message of this type leaves a commitment in. Nothing moves it out of a final one."""
    return LEADS_TO.get(kind, state) if state in ACTIVE else state


def fits(reply: str, request: str) -> bool:
    return ANSWERS.get(reply, request) == request
