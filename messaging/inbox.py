"""What others sent that concerned an agent when it was sent."""

from typing import Any

from messaging.db.sql import none_of, run
from messaging.db.threads import read
from messaging.history import Page, page_of
from messaging.ledger import INBOX_ITEMS, MESSAGES, writing
from messaging.live.waiting import wait_until
from messaging.live.wakeups import topics
from messaging.models import Agent, Message
from messaging.parties import Party
from messaging.sight import Sight
from messaging.vocabulary import EVERYONE

# SQLite allows 500 terms in a compound SELECT.
RANGES_PER_QUERY = 200


def page(party: Party, after: int | None, limit: int) -> Page[Message]:
    sight = Sight.of(party)
    after = bookmark(party) if after is None else after
    sight.check_cursor(after)
    ranges = [
        (address, max(after, opened), min(sight.seq, closed or sight.seq))
        for address, opened, closed in sight.directory.agent(party.name).addresses
        if closed is None or closed > after
    ]
    sizes: dict[int, int] = {}
    for start in range(0, len(ranges), RANGES_PER_QUERY):
        sizes.update(_sizes(sight, ranges[start : start + RANGES_PER_QUERY], limit))
    return page_of(sight, sorted(sizes.items())[:limit])


def _sizes(sight: Sight, ranges: list[tuple[str, int, int]], limit: int) -> list[Any]:
    """The ids and sizes of the first visible messages in each of the agent's address ranges."""
    hidden = sight.hidden
    one_range = (
        f"SELECT * FROM (SELECT m.id, m.size FROM {INBOX_ITEMS.name} i JOIN {MESSAGES.name} m ON m.id = i.message_id"
        " WHERE i.address = %s AND i.message_id > %s AND i.message_id <= %s"
        f" AND m.sender <> %s AND {none_of('m.channel', hidden)} ORDER BY i.message_id LIMIT %s) AS part"
    )
    params = [param for bounds in ranges for param in (*bounds, sight.party.name, *hidden, limit)]
    return run(" UNION ALL ".join([one_range] * len(ranges)), params)


async def wait_for_page(party: Party, after: int | None, limit: int, wait: float) -> Page[Message]:
    return await wait_until(
        party,
        wait,
        about=lambda party: map(topics.inbox, (EVERYONE, *party.targets)),
        look=lambda: read(page, party, after, limit),
        enough=lambda page: bool(page.results),
    )


def bookmark(party: Party) -> int:
    return run(f"SELECT bookmark FROM {Agent._meta.db_table} WHERE name = %s", [party.name])[0][0]


def save_bookmark(party: Party, cursor: int) -> None:
    with writing() as ledger:
        Sight(ledger.directory.verify(party), ledger.directory, ledger.seq).check_cursor(cursor)
        Agent.objects.filter(name=party.name).update(bookmark=cursor)
