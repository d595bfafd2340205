"""Which commitment a message means. Several can be active in one conversation, and Qhorus never guesses."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from commitments.rules import states
from commitments.rules.standing import may_take, owes
from messaging.parties import Party, target_for
from messaging.refusals import Conflict
from messaging.vocabulary import MessageType

if TYPE_CHECKING:
    from commitments.models import Commitment

Candidates = Sequence["Commitment"]
LISTED = 50


def is_nudge(sender: Party, kind: str, commitment: "Commitment") -> bool:
    if kind != MessageType.STATUS or not commitment.active or owes(sender, commitment):
        return False
    return commitment.requester == sender.name or not sender.is_agent


def meant_by_reply(sender: Party, kind: str, channel: str | None, candidates: Candidates) -> Candidates:
    """One commitment, or none; several only for a nudge."""
    active = [c for c in candidates if c.active]
    closed = [c for c in candidates if not c.active]
    if owed := [c for c in active if owes(sender, c)]:
        return _only(_narrowed(owed, kind, channel))
    if nudged := [c for c in active if is_nudge(sender, kind, c)]:
        return _narrowed(nudged, kind, channel)
    takeable = [c for c in active if may_take(sender, c)]
    # Before work that it may take, so that a retry or a replaced worker cannot close someone else's job.
    if finished := _newest([c for c in closed if owes(sender, c)]):
        since = [c for c in takeable if c.chain_id > (finished[0].reply_id or 0)]
        return _only([*finished, *since])
    return _only(_narrowed(takeable or active, kind, channel)) or _newest(closed)


def asked_about(sender: Party, target: str | None, channel: str | None, candidates: Candidates) -> Candidates:
    """The work, if any, that a QUERY is a clarifying question about."""
    theirs = [
        c for c in candidates if c.active and c.requester != sender.name and target in (None, target_for(c.requester))
    ]
    found = [c for c in theirs if owes(sender, c)] or [c for c in theirs if may_take(sender, c)]
    return _only(_preferring(found, lambda c: c.channel == channel))


def ambiguous(candidates: Candidates, advice: str = "Say which with commitment_id.") -> Conflict:
    shown = sorted(candidates, key=lambda c: c.id)[:LISTED]
    listed = ", ".join(f"{c.id} ({c.message_type}, {c.state})" for c in shown)
    more = f" and {len(candidates) - LISTED} more" if len(candidates) > LISTED else ""
    return Conflict(
        "ambiguous_reference",
        f"This could mean any of the commitments {listed}{more}. {advice}",
        candidates=[c.id for c in shown],
    )


def _narrowed(active: Candidates, kind: str, channel: str | None) -> Candidates:
    if len(active) < 2:
        return active
    fitting = _preferring(active, lambda c: states.fits(kind, c.message_type))
    return _preferring(fitting, lambda c: c.channel == channel)


def _preferring(candidates: Candidates, test: Callable[["Commitment"], bool]) -> Candidates:
    return list(filter(test, candidates)) or candidates


def _newest(candidates: Candidates) -> Candidates:
    return sorted(candidates, key=lambda c: c.id)[-1:]


def _only(candidates: Candidates) -> Candidates:
    if len(candidates) > 1:
        raise ambiguous(candidates)
    return candidates
