"""The telemetry report, from the columns that EVENTs put on their entries. Those outlast redaction and pruning."""

from datetime import datetime
from typing import Self

from msgspec import Struct

from messaging import limits
from messaging.db.sql import marks, run
from messaging.input.readings import Reading
from messaging.ledger import ENTRIES
from messaging.parties import Party
from telemetry.reports.scope import Group, Scope, ratio, split, sums

CHANNEL, ACTOR, TOOL, LATEST_CONTEXT = 0, 1, 2, 7
# Spelled as the condition of the index `readings`, or SQLite would not use it.
HAS_READING = " OR ".join(f"{column} IS NOT NULL" for column in Reading._fields)


class Usage(Struct):
    name: str | None
    events: int
    token_count: int
    duration_ms: float
    mean_duration_ms: float | None

    @classmethod
    def of(cls, name: str | None, groups: list[Group]) -> Self:
        events, tokens, duration, timed = sums(groups, range(3, 7))
        return cls(name, events, int(tokens), round(duration, 3), ratio(duration, timed))


class ContextUse(Struct):
    agent: str
    context_window_pct: float
    reported_at: datetime


class TelemetryReport(Struct):
    since: datetime
    until: datetime
    total: Usage
    by_channel: list[Usage]
    by_agent: list[Usage]
    by_tool: list[Usage]
    context: list[ContextUse]


def usage(
    party: Party,
    channel: str | None = None,
    agent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> TelemetryReport:
    scope = Scope.of(party, channel, agent, since, until)
    where, params = scope.where("seq", "actor")
    groups = scope.visible(
        run(
            f"""SELECT channel, actor, tool_name, count(*), sum(token_count), sum(duration_ms), count(duration_ms),
            max(seq) FILTER (WHERE context_window_pct IS NOT NULL)
            FROM {ENTRIES.name} WHERE ({HAS_READING}) AND {where} GROUP BY actor, channel, tool_name""",
            params,
        )
    )
    by_channel, by_agent = (split(groups, column, Usage.of) for column in (CHANNEL, ACTOR))
    # Agents name their tools freely, so there may be no end of them.
    tools = split([group for group in groups if group[TOOL] is not None], TOOL, Usage.of)
    by_tool = sorted(tools, key=lambda tool: -tool.events)[: limits.PAGE_ROWS]
    return TelemetryReport(
        scope.since, scope.until, Usage.of(None, groups), by_channel, by_agent, by_tool, _context(groups)
    )


def _context(groups: list[Group]) -> list[ContextUse]:
    """Each agent's latest reading, fullest first."""
    read = [group for group in groups if group[LATEST_CONTEXT]]
    latest = split(read, ACTOR, lambda _, own: max(group[LATEST_CONTEXT] for group in own))
    entries = ENTRIES.where(f"seq IN ({marks(latest)}) ORDER BY context_window_pct DESC, actor", latest)
    return [ContextUse(entry.actor, entry.context_window_pct or 0.0, entry.created_at) for entry in entries]
