"""The obligations report. It counts chains, by their last link, so no repeated reply or HANDOFF can lift a figure."""

from datetime import UTC, datetime
from typing import Any, Self

from django.db.models import Count, Q
from msgspec import Struct

from commitments.models import IS_ACTIVE, Commitment
from commitments.queries import COMMITMENTS
from commitments.rules.states import Resolution, State
from messaging.db.sql import on_postgresql, run
from messaging.parties import Party
from telemetry.reports.scope import LONG, Group, Scope, ratio, split, sums
from telemetry.watchdogs import stuck

CHANNEL, OBLIGOR = 0, 1
# Spelled as the conditions of the indexes `chain_ends` and `active_by_obligor`, or SQLite would not use them.
ACTIVE = "resolved_at IS NULL"
ENDED = f"resolved_at IS NOT NULL AND NOT (state = '{State.DELEGATED}')"
IN_CHANNEL = "channel = %s AND id >= %s"
REQUEST = f"SELECT created_at FROM {COMMITMENTS.name} WHERE id = c.chain_id"
REQUESTED_AT = f"CASE WHEN depth = 1 THEN created_at ELSE ({REQUEST}) END"


class Obligations(Struct):
    name: str | None
    requested: int
    active: int
    overdue: int
    stalled: int
    fulfilled: int
    declined: int
    failed: int
    expired: int
    cancelled: int
    fulfilment_rate: float | None
    mean_seconds_to_acknowledge: float | None
    mean_seconds_to_close: float | None

    @classmethod
    def of(cls, name: str | None, groups: list[Group]) -> Self:
        requested, acknowledged, waited, fulfilled, declined, failed, expired, cancelled, took, overdue, stalled = sums(
            groups, range(2, 13)
        )
        judged = fulfilled + declined + failed + expired
        counts = (requested, requested - judged - cancelled, overdue, stalled, fulfilled, declined, failed, expired)
        return cls(name, *counts, cancelled, ratio(fulfilled, judged), ratio(waited, acknowledged), ratio(took, judged))


class ObligationsReport(Struct):
    since: datetime
    until: datetime
    total: Obligations
    by_channel: list[Obligations]
    by_agent: list[Obligations]


def obligations(
    party: Party,
    channel: str | None = None,
    agent: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
) -> ObligationsReport:
    """Of the chains that were requested in the period, how each stands now."""
    scope = Scope.of(party, channel, agent, since, until)
    where, params = _where(scope)
    groups = scope.visible([*_outcomes(where, params), *_troubles(where, params)])
    by_channel, by_agent = (split(groups, column, Obligations.of) for column in (CHANNEL, OBLIGOR))
    return ObligationsReport(scope.since, scope.until, Obligations.of(None, groups), by_channel, by_agent)


def _where(scope: Scope) -> tuple[str, list[Any]]:
    """One channel's rows are read by its own index, unless they are so many that the report's index is quicker."""
    where, params = scope.where("chain_id", "obligor")
    if len(scope.channels) == 1 and not scope.agent:
        own, most = [*scope.channels, scope.first], max(0, int(LONG * (scope.last - scope.first) / 2))
        if not run(f"SELECT 1 FROM {COMMITMENTS.name} WHERE {IN_CHANNEL} ORDER BY id LIMIT 1 OFFSET %s", [*own, most]):
            return f"{IN_CHANNEL} AND +chain_id BETWEEN %s AND %s", [*own, *params]
    return where, params


def _seconds(start: str, end: str) -> str:
    if on_postgresql():
        return f"date_part('epoch', {end} - {start})"
    return f"(julianday({end}) - julianday({start})) * 86400"


def _outcomes(where: str, params: list[Any]) -> list[Group]:
    endings = [f"state = '{state}'" for state in (State.FULFILLED, State.DECLINED, State.FAILED)]
    endings += [f"resolution = '{resolution}'" for resolution in (Resolution.DEADLINE, Resolution.CANCELLED)]
    counts = ", ".join(f"count(*) FILTER (WHERE {ending})" for ending in endings)
    parts = [
        f"""SELECT channel, obligor, count(*), count(acknowledged_at), sum({_seconds("created_at", "acknowledged_at")}),
        {counts}, sum({_seconds(REQUESTED_AT, "resolved_at")}) FILTER (WHERE resolution <> '{Resolution.CANCELLED}'),
        0, 0 FROM {COMMITMENTS.name} c WHERE {links} AND {where} GROUP BY obligor, channel"""
        for links in (ENDED, ACTIVE)
    ]
    # One statement, so that a chain which closes meanwhile is counted once.
    return list(run(" UNION ALL ".join(parts), params * 2))


def _troubles(where: str, params: list[Any]) -> list[Group]:
    now = datetime.now(UTC)
    silent = stuck.unacknowledged(now, stuck.threshold("UNACKNOWLEDGED"))
    silent |= stuck.stalled(now, stuck.threshold("CONVERSATION_STALL"))
    rows = Commitment.objects.filter(IS_ACTIVE).extra(where=[where], params=params).values_list("obligor", "channel")
    counted = rows.annotate(late=Count("id", filter=Q(expires_at__lte=now)), silent=Count("id", filter=silent))
    return [(channel, obligor, *[0] * 9, late, silent) for obligor, channel, late, silent in counted]
