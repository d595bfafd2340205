"""The SQL that both the gate and the readers run on commitments."""

from collections.abc import Collection, Sequence
from itertools import groupby
from typing import Any

from commitments.models import SUMMARY, Commitment
from messaging.db.sql import marks, none_of, run
from messaging.db.tables import Table
from messaging.parties import Party

COMMITMENTS = Table(
    Commitment,
    mutable=(
        "state", "obligor", "expires_at", "acknowledged_at", "delegated_to", "questioned", "lease_ms",
        "lease_expires_at", "resolved_at", "resolved_by", "resolution", "reply_id", "advisories", "version",
    ),
    summary=SUMMARY,
)  # fmt: skip
ACTIVE = "resolved_at IS NULL"
OPEN = f"{ACTIVE} AND acknowledged_at IS NULL"


def by_ids(ids: Collection[int]) -> list[Commitment]:
    return COMMITMENTS.where(f"id IN ({marks(ids)})", list(ids)) if ids else []


def ids_in_channels(ids: Collection[int], channels: Collection[str]) -> set[int]:
    rows = run(f"SELECT id, channel FROM {COMMITMENTS.name} WHERE id IN ({marks(ids)})", list(ids))
    return {id for id, channel in rows if channel in channels}


def chains(ids: Collection[int]) -> list[Commitment]:
    """Every link of the chains that these commitments belong to, in order."""
    named = f"SELECT chain_id FROM {COMMITMENTS.name} WHERE id IN ({marks(ids)})"
    return COMMITMENTS.where(f"chain_id IN ({named}) ORDER BY chain_id, depth", list(ids))


def links_by_chain(ids: Collection[int]) -> dict[int, list[Commitment]]:
    return {id: list(links) for id, links in groupby(chains(ids), lambda link: link.chain_id)}


def about(chain_ids: Collection[int]) -> list[Commitment]:
    """The questions about these chains, and their retries."""
    return COMMITMENTS.where(f"about_id IN ({marks(chain_ids)})", list(chain_ids))


def questions_about(chain_ids: Collection[int], active: bool = True) -> list[Commitment]:
    return sorted((c for c in about(chain_ids) if c.is_question and (c.active or not active)), key=lambda c: c.id)


def in_conversation(
    correlation_id: str, hidden: Sequence[str], condition: str = "1=1", *params: Any, newest: int | None = None
) -> list[Commitment]:
    clause = f"correlation_id = %s AND {none_of('channel', hidden)} AND {condition}"
    order = f" ORDER BY id DESC LIMIT {newest:d}" if newest else ""
    return COMMITMENTS.where(clause + order, [correlation_id, *hidden, *params])


def current(correlation_id: str, hidden: Sequence[str]) -> Commitment | None:
    """The look-up by correlation id: it prefers an active commitment, then the newest."""
    found = in_conversation(correlation_id, hidden, newest=1)
    if found and not found[0].active:
        # `+ 0` keeps the planner on the index of active work, and from walking back through the whole conversation.
        active = f"correlation_id = %s AND {ACTIVE} AND {none_of('channel', hidden)}"
        newest = f"id = (SELECT max(id + 0) FROM {COMMITMENTS.name} WHERE {active})"
        found = COMMITMENTS.where(newest, [correlation_id, *hidden]) or found
    return found[0] if found else None


def offered_to(
    party: Party, untargeted: bool, channel: str | None, skipped: Sequence[str], after: int, limit: int
) -> list[Commitment]:
    """The oldest OPEN commitments that `standing.may_claim` can allow, from one index range for each target."""
    where = f"{OPEN} AND id > %s AND {none_of('channel', skipped)}" + (" AND channel = %s" if channel else "")
    where += " AND (obligor IS NOT NULL OR requester <> %s) ORDER BY id LIMIT %s"
    shared = [after, *skipped, *([channel] if channel else []), party.name, limit]
    part = f"SELECT * FROM (SELECT {COMMITMENTS.selected} FROM {COMMITMENTS.name} WHERE {{}} AND {where}) AS part"
    parts = [part.format("target = %s")] * len(party.targets) + [part.format("target IS NULL")] * untargeted
    params = [param for target in party.targets for param in (target, *shared)] + shared * untargeted
    return COMMITMENTS.query(f"{' UNION ALL '.join(parts)} ORDER BY id LIMIT %s", [*params, limit])


def has_question(correlation_id: str) -> bool:
    """Whether any request in the conversation is under question."""
    return bool(in_conversation(correlation_id, (), f"{ACTIVE} AND questioned", newest=1))
