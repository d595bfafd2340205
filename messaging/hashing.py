"""The ledger's stored format. What is released here must verify for ever: docs/ledger-format.md specifies it."""

from datetime import UTC, datetime
from functools import lru_cache
from hashlib import sha256
from typing import TYPE_CHECKING, Any

import msgspec

if TYPE_CHECKING:
    from messaging.models import Entry, Message

FORMAT = 1
GENESIS = "0" * 64

# What an entry's details state about its message. The rest is in the entry's own columns, or under the digest.
MESSAGE_FACTS = (
    "type", "target", "in_reply_to", "commitment_id", "chain_id", "about_id", "deadline", "notice", "advisories",
)  # fmt: skip

# Compact, with sorted keys and the minimal escapes of RFC 8785.
canonical = msgspec.json.Encoder(order="sorted").encode


@lru_cache(maxsize=256)
def time_text(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def _float_text(value: float | None) -> str | None:
    # JSON encoders disagree on how to write a float, and every language has this form.
    return None if value is None else f"{value:.17g}"


def entry_hash(entry: "Entry") -> str:
    stated = canonical(
        (
            entry.format,
            entry.seq,
            entry.previous_hash,
            time_text(entry.created_at),
            entry.kind,
            entry.actor,
            entry.channel,
            entry.correlation_id,
            entry.tool_name,
            _float_text(entry.duration_ms),
            entry.token_count,
            _float_text(entry.context_window_pct),
        )
    )
    return sha256(b"%b\n%b" % (stated, entry.details.encode())).hexdigest()


def body_digest(message: "Message") -> str:
    """Salted, so that nobody can test a guess at a redacted text against the ledger."""
    return sha256(canonical((message.salt, message.content, message.data, message.telemetry))).hexdigest()


def message_facts(message: "Message") -> dict[str, Any]:
    values = message.__dict__
    return {name: values[name] for name in MESSAGE_FACTS if values[name] is not None}
