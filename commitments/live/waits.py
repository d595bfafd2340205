"""wait_for_reply and its kin. A wait changes nothing, except that it expires what it finds overdue."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from commitments import gate, lookups, outcomes, queries
from commitments.live.writer import writer
from commitments.outcomes import Outcome, Status
from messaging import directory, limits
from messaging.db.threads import read
from messaging.drafts import Body, Draft
from messaging.live.presence import presence
from messaging.live.waiting import wait_until
from messaging.live.wakeups import Topic, topics, wakeups
from messaging.models import Message
from messaging.parties import Party
from messaging.refusals import Invalid, NotFound, Refusal
from messaging.sight import Sight
from messaging.vocabulary import REQUESTS

# An end is recalled only this soon after, since another process may by then have added an advisory or erased the reply.
RECALLED_END = timedelta(seconds=0.1)


class Look(NamedTuple):
    # What would be answered now, whether that ends the wait, and the commitments whose deadline could change it.
    results: list[Outcome]
    enough: bool
    watched: Sequence[Outcome]
    more: bool = False


async def send(party: Party, draft: Draft, wait: float | None = None) -> tuple[gate.Sent, Outcome | None]:
    """Sends a message and, if it is a request and `wait` is given, waits for its outcome."""
    if wait is None or draft.type not in REQUESTS:
        return await writer.carry_out(gate.Send(party, draft)), None
    presence.check_room(party)
    sent = await writer.carry_out(gate.Send(party, draft))
    try:
        return sent, await for_reply(party, sent.message.id, wait)
    except Refusal:
        # A refusal would say that nothing was stored. The caller meets its cause when it waits again.
        return sent, Outcome([sent.commitment]) if sent.commitment else None


async def named(party: Party, commitment_id: int | None = None, correlation_id: str | None = None) -> int:
    if commitment_id is not None:
        return commitment_id
    if correlation_id is None:
        raise Invalid("Name the request with commitment_id or correlation_id.")
    return await read(lookups.own_request, party, correlation_id)


async def for_reply(party: Party, commitment_id: int, wait: float) -> Outcome:
    """Follows the chain until it ends or needs input."""
    [outcome] = await for_any(party, [commitment_id], wait, with_pending=True)
    return outcome


async def for_any(party: Party, ids: Collection[int], wait: float, with_pending: bool = False) -> list[Outcome]:
    """The outcomes of those chains that have ended or need input, as soon as there is one."""
    chain_ids = set(ids)

    def look() -> Look:
        sight = Sight.of(party)
        found = outcomes.of(sight, ids)
        if missing := set(ids).difference(link.id for outcome in found for link in outcome.links):
            raise NotFound(f"There is no commitment {min(missing)}.", missing=sorted(missing))
        chain_ids.update(outcome.commitment.chain_id for outcome in found)
        ready = [outcome for outcome in found if outcome.status != Status.PENDING]
        return Look(outcomes.with_replies(sight, found if with_pending else ready), bool(ready), found)

    def told(heard: list[Message | None]) -> Look | None:
        ended = [o for message in heard if message and (o := outcomes.left_by(party, message)) and o.reply]
        small = sum(outcome.reply.size for outcome in ended if outcome.reply) <= limits.PAGE_BYTES
        whole = small and len(ended) == len(heard) and all(outcome.commitment.id in chain_ids for outcome in ended)
        return Look(ended, True, ()) if ended and whole else None

    presumed = None
    if wait > 0 and (known := _recalled(party, chain_ids)):
        if ended := [outcome for outcome in known if outcome.status != Status.PENDING]:
            return ended
        presumed = Look([], False, known)
    return (await _wait(party, wait, lambda: map(topics.outcome, chain_ids), look, presumed, told)).results


def _recalled(party: Party, chain_ids: Collection[int]) -> list[Outcome]:
    """Every chain's outcome with no query, or else none."""
    found, since = [], datetime.now(UTC) - RECALLED_END
    for id in sorted(chain_ids):
        message = wakeups.recent.last(id)
        if not (outcome := message and outcomes.left_by(party, message)):
            return []
        # An erasure is an administrative act, which moves the directory's version.
        if outcome.reply and (outcome.reply.created_at < since or outcome.reply.id < directory.cache.latest.version):
            return []
        found.append(outcome)
    return found


async def for_all(party: Party, correlation_id: str, wait: float, after: int = 0) -> Look:
    """Waits until all the party's requests in a conversation have ended, or one needs input."""
    # While this chain is pending and nobody has asked a question, the rest need not be read again.
    straggler: list[int] = []

    def look(final: bool = False) -> Look:
        sight = Sight.of(party)
        if straggler and not final:
            found = outcomes.of(sight, straggler)
            if found and found[0].status == Status.PENDING and not queries.has_question(correlation_id):
                return Look([], False, found)
        ids = [id for id in lookups.own_requests(sight, correlation_id) if id > after]
        pages = (ids[start : start + limits.PAGE_ROWS] for start in range(0, len(ids), limits.PAGE_ROWS))
        found = [outcome for page in pages for outcome in outcomes.of(sight, page)]
        pending = [outcome.commitment.id for outcome in found if outcome.status == Status.PENDING]
        straggler[:] = pending[-1:]
        enough = final or not pending or any(outcome.questions for outcome in found)
        results = outcomes.with_replies(sight, found) if enough else []
        return Look(results, enough, found, more=len(results) < len(found))

    last = await _wait(party, wait, lambda: [topics.outcome(correlation_id)], look)
    return last if last.enough else await _wait(party, 0, list, lambda: look(final=True))


async def cancel(party: Party, commitment_id: int, reason: str | None = None) -> Outcome:
    await writer.carry_out(gate.Cancel(party, commitment_id, Body.of(reason)))
    return await for_reply(party, commitment_id, 0)


async def _wait(
    party: Party,
    wait: float,
    about: Callable[[], Iterable[Topic]],
    look: Callable[[], Look],
    presumed: Look | None = None,
    told: Callable[[list[Message | None]], Look | None] = lambda _: None,
) -> Look:
    async def look_and_expire() -> Look:
        found = await read(look)
        if overdue := [c.id for outcome in found.watched for c in outcome.live if c.overdue]:
            await writer.carry_out(gate.Expire(overdue))
            return await read(look)
        return found

    return await wait_until(
        party, wait, lambda _: about(), look_and_expire, lambda found: found.enough, _next_deadline, told, presumed
    )


def _next_deadline(look: Look) -> float:
    deadlines = [c.expires_at for outcome in look.watched for c in outcome.live if c.expires_at]
    return (min(deadlines) - datetime.now(UTC)).total_seconds() if deadlines else math.inf
