"""What a report covers, and the adding up of its figures."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self, TypeVar

from messaging.db.sql import on_postgresql
from messaging.parties import Party
from messaging.refusals import Invalid
from messaging.sight import Sight
from telemetry import periods

T = TypeVar("T")
Group = Sequence[Any]

DEFAULT_PERIOD = timedelta(days=7)
# The share of the ledger past which it is quicker to read all of a report's index than to sort the period's rows.
LONG = 0.15


@dataclass(frozen=True)
class Scope:
    since: datetime
    until: datetime
    agent: str | None
    channels: frozenset[str]
    # The period in ledger positions, both included.
    first: int
    last: int
    long: bool

    @classmethod
    def of(
        cls, party: Party, channel: str | None, agent: str | None, since: datetime | None, until: datetime | None
    ) -> Self:
        sight = Sight.of(party)
        last = min(sight.seq, periods.last_position_before(until)) if until else sight.seq
        until = until or datetime.now(UTC)
        since = since or until - DEFAULT_PERIOD
        if since > until:
            raise Invalid(f"since: {since:%FT%TZ} is later than the period's end, {until:%FT%TZ}.")
        first, known = periods.last_position_before(since) + 1, sight.directory
        channels = [known.channel(party, channel)] if channel else known.visible_channels(party)
        agent, names = agent and known.party_name(agent), frozenset(each.name for each in channels)
        return cls(since, until, agent, names, first, last, long=last - first > LONG * sight.seq)

    def where(self, position: str, agent: str) -> tuple[str, list[Any]]:
        """A condition on the columns with these names. Channels are left to `visible`."""
        # SQLite keeps no statistics, and a unary plus tells it not to search by that column.
        span = f"{'+' if self.long and not on_postgresql() else ''}{position} BETWEEN %s AND %s"
        if self.agent:
            return f"{span} AND {agent} = %s", [self.first, self.last, self.agent]
        return span, [self.first, self.last]

    def visible(self, groups: Iterable[Group]) -> list[Group]:
        """Of groups that start with their channel, those that the report covers."""
        return [group for group in groups if group[0] in self.channels]


def split(groups: Iterable[Group], column: int, row: Callable[[Any, list[Group]], T]) -> list[T]:
    """One row for each value of a column, in order of name, with none last."""
    by_name = defaultdict(list)
    for group in groups:
        by_name[group[column]].append(group)
    return [row(name, by_name[name]) for name in sorted(by_name, key=lambda name: (name is None, str(name).lower()))]


def sums(groups: Sequence[Group], columns: range) -> list[Any]:
    return [sum([group[column] or 0 for group in groups]) for column in columns]


def ratio(total: float, count: int) -> float | None:
    return round(total / count, 3) if count else None
