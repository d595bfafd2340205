"""The words that messages are made of."""

from enum import StrEnum
from typing import TypedDict

GENERAL = "general"
STAFF = "staff"
CAPABILITY = "capability:"
# The inbox address of requests with no target. No name can spell it.
EVERYONE = "*"


class MessageType(StrEnum):
    QUERY = "QUERY"
    COMMAND = "COMMAND"
    STATUS = "STATUS"
    RESPONSE = "RESPONSE"
    DONE = "DONE"
    DECLINE = "DECLINE"
    FAILURE = "FAILURE"
    HANDOFF = "HANDOFF"
    EVENT = "EVENT"


REQUESTS = frozenset({MessageType.QUERY, MessageType.COMMAND})
CLOSING_REPLIES = frozenset(MessageType) - REQUESTS - {MessageType.STATUS, MessageType.EVENT}


class Notice(StrEnum):
    """A change that none of the nine types says. Only the gate puts one on a STATUS."""

    CLAIMED = "claimed"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    EXTENDED = "extended"
    LEASE_LAPSED = "lease_lapsed"
    ALERT = "alert"


class Advisory(TypedDict):
    """Something irregular about a message that was carried out all the same."""

    code: str
    detail: str
