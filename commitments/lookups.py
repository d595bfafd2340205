"""Reading commitments."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

import msgspec
from django.db.models import QuerySet

from commitments import queries
from commitments.models import IS_ACTIVE, Commitment
from commitments.rules import matching, states
from commitments.rules.standing import may_claim
from messaging import history, inbox, limits
from messaging.db.filters import narrowest_first
from messaging.db.tables import M
from messaging.hashing import canonical
from messaging.models import Agent, Entry
from messaging.parties import Party
from messaging.refusals import NotFound, quote
from messaging.sight import Sight


class Listing(NamedTuple, Generic[M]):
    """Newest first. `before` is where the next page starts, if there is one."""

    results: list[M]
    before: int | None


@dataclass(frozen=True, slots=True)
class Standing:
    agent: Agent
    owes: list[Commitment]
    owed: list[Commitment]
    bookmark: int
    truncated: bool


def commitment(party: Party, id: int) -> Commitment:
    sight = Sight.of(party)
    for found in filter(sight.sees, queries.by_ids([id])):
        return found
    raise NotFound(f"There is no commitment {id}.")


def current(party: Party, correlation_id: str) -> Commitment:
    return _current(Sight.of(party), correlation_id)


def _current(sight: Sight, correlation_id: str) -> Commitment:
    found = queries.current(correlation_id, sight.hidden)
    if found and sight.sees(found):
        return found
    raise NotFound(f"No commitment has the correlation id {quote(correlation_id)}.")


def listing(
    party: Party,
    limit: int = limits.DEFAULT_PAGE,
    before: int | None = None,
    state: Collection[str] = (),
    channel: str | None = None,
    correlation_id: str | None = None,
    obligor: str | None = None,
    requester: str | None = None,
) -> Listing[Commitment]:
    sight = Sight.of(party)
    rows = Commitment.objects.all()
    if state and states.ACTIVE.issuperset(state):
        # Lets the database use the indexes of live work.
        rows, state = rows.filter(IS_ACTIVE), () if set(state) == states.ACTIVE else state
    rows = narrowest_first(
        sight.only_visible(rows),
        correlation_id=correlation_id,
        obligor=sight.party_name(obligor),
        requester=sight.party_name(requester),
        channel=sight.channel_name(channel),
        state=list(state) or None,
    )
    return page(rows, limit, before)


def pending(party: Party, limit: int = limits.DEFAULT_PAGE, before: int | None = None) -> Listing[Commitment]:
    """The active commitments that the party requested."""
    return page(Sight.of(party).only_visible(Commitment.objects.filter(IS_ACTIVE, requester=party.name)), limit, before)


def page(rows: QuerySet[M], limit: int, before: int | None) -> Listing[M]:
    found = list((rows if before is None else rows.filter(id__lt=before)).order_by("-id")[: limit + 1])
    return Listing(found[:limit], found[limit - 1].pk if len(found) > limit else None)


def standing(party: Party, limit: int = limits.PAGE_ROWS) -> Standing:
    """All that an agent needs after a restart, oldest first. What it holds comes before what it may take."""
    sight = Sight.of(party)
    party = sight.party
    active = sight.only_visible(Commitment.objects.filter(IS_ACTIVE)).order_by("id")
    offered = queries.offered_to(party, True, None, sight.hidden, 0, limit + 1)
    owes = [
        *active.filter(obligor=party.name)[: limit + 1],
        *(c for c in offered if c.obligor is None and may_claim(party, c) and sight.sees(c)),
    ]
    owed = list(active.filter(requester=party.name)[: limit + 1])
    truncated = max(len(owes), len(offered), len(owed)) > limit
    return Standing(sight.directory.agent(party.name), owes[:limit], owed[:limit], inbox.bookmark(party), truncated)


def entries(party: Party, **filters: Any) -> history.Page[Entry]:
    """A reply on an open channel can change a commitment on a private one. Non-members do not see those changes."""
    sight = Sight.of(party)
    found = history.entries(sight, **filters)
    if sight.hidden:
        details = [(entry, msgspec.json.decode(entry.details)) for entry in found.results]
        changed = {change["id"] for _, stated in details for change in stated.get("changes", ())}
        hidden = queries.ids_in_channels(changed, sight.hidden)
        for entry, stated in details if hidden else ():
            if any(change["id"] in hidden for change in stated.get("changes", ())):
                stated["changes"] = [change for change in stated["changes"] if change["id"] not in hidden]
                entry.details = canonical(stated).decode()
    return found


def own_request(party: Party, correlation_id: str) -> int:
    """The commitment that a wait or a cancel by correlation id means."""
    sight = Sight.of(party)
    mine = (correlation_id, sight.hidden)
    # `|| ''` keeps the planner on the conversation's index and off the requester's whole history.
    newest = queries.in_conversation(*mine, "depth = 1 AND requester || '' = %s", party.name, newest=1)
    if not newest:
        return _current(sight, correlation_id).id
    active = queries.in_conversation(*mine, f"{queries.ACTIVE} AND requester || '' = %s", party.name)
    if older := [c for c in active if c.chain_id != newest[0].id]:
        advice = "Say which with commitment_id, or wait for them all with wait_for_all (GET /waits/all)."
        raise matching.ambiguous([*older, *newest], advice)
    return newest[0].id


def own_requests(sight: Sight, correlation_id: str) -> list[int]:
    """The chains that the party requested in a conversation; if none, the one that the look-up prefers."""
    mine = Commitment.objects.filter(correlation_id=correlation_id, depth=1)
    requests = sight.only_visible(mine).order_by("id").values_list("id", "requester")
    return [id for id, name in requests if name == sight.party.name] or [_current(sight, correlation_id).chain_id]
