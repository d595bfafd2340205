"""Reads an entry's details. A forged entry can match its own hash, so their shape is not taken on trust."""

from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from messaging.models import Entry
from telemetry.proof.faults import Fault
from telemetry.proof.redaction import ERASURES

_decode = msgspec.json.Decoder(dict[str, Any]).decode
TIMES = frozenset({"deadline", "expires_at", "acknowledged_at", "resolved_at"})


class _Change(Struct):
    id: int


class _Posted(Struct):
    digest: str
    changes: list[_Change] = []


class _Erased(Struct):
    messages: list[int]


def details_of(entry: Entry) -> dict[str, Any]:
    """With a message's times, and those of its changes, as the rows hold them."""
    try:
        details = _decode(entry.details)
        if entry.kind == Entry.MESSAGE:
            msgspec.convert(details, _Posted)
            for stated in (details, *details.get("changes", ())):
                for name in TIMES.intersection(stated):
                    stated[name] = stated[name] and datetime.fromisoformat(stated[name])
        elif entry.kind in ERASURES:
            msgspec.convert(details, _Erased)
    except (ValueError, TypeError, RecursionError) as error:
        raise Fault(entry.seq, f"the entry's details are not well formed: {error}.") from None
    return details
