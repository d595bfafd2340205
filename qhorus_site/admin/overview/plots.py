"""The front page's plots, as plain values. The templates draw them in HTML, so each bar is a link."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from heapq import nlargest
from itertools import pairwise

from django.db import connection
from django.db.models import Count, Q
from django.utils import timezone

from commitments.models import IS_OPEN, Commitment
from commitments.rules.states import Resolution, State
from messaging.db.sql import run
from messaging.ledger import ENTRIES
from messaging.models import Agent
from messaging.sight import Sight
from messaging.vocabulary import CAPABILITY, EVERYONE, STAFF
from qhorus_site.admin.commitments.filters import AnswerTime
from qhorus_site.admin.kit import counting, links
from telemetry.watchdogs import readings
from telemetry.watchdogs.stuck import threshold

BARS = 7


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    url: str
    tone: str = ""


@dataclass(frozen=True)
class Plot:
    bars: list[Bar]
    top: float
    unit: str = ""


@dataclass(frozen=True)
class Column:
    label: str
    parts: list[Bar]

    @property
    def total(self) -> float:
        return sum(part.value for part in self.parts)


@dataclass(frozen=True)
class Period:
    label: str
    step: timedelta
    steps: int
    tick: str


PERIODS = {
    "hour": Period("Hour", timedelta(minutes=2), 30, "%H:%M"),
    "day": Period("Day", timedelta(hours=1), 24, "%H:%M"),
    "week": Period("Week", timedelta(hours=6), 28, "%a %H:%M"),
}
# From the bottom of a column up, each with the filter that lists it. A delegated link is left to its chain's last.
OUTCOMES = {
    "fulfilled": ("state=FULFILLED", "state = 'FULFILLED'"),
    "declined": ("state=DECLINED", "state = 'DECLINED'"),
    "failed": ("state=FAILED", "state = 'FAILED'"),
    "expired": ("state=EXPIRED", f"state = '{State.EXPIRED}' AND resolution <> '{Resolution.CANCELLED}'"),
    "active": ("show=active", "state IN ('OPEN', 'ACKNOWLEDGED')"),
}


def outcomes(period: Period) -> tuple[list[Column], list[Bar]]:
    """What became of the work opened in each step, and in all. Ids rise with time, so a figure is an index range."""
    now = timezone.now()
    latest = now - timedelta(seconds=now.timestamp() % period.step.total_seconds())
    starts = [latest.replace(microsecond=0) - period.step * back for back in reversed(range(period.steps))]
    ranges = list(pairwise(_positions(starts)))
    table = Commitment._meta.db_table
    # Both databases name the columns of VALUES so. One subquery for all the steps is planned once.
    figures = ", ".join(
        f"(SELECT COUNT(*) FROM {table} WHERE {where} AND id >= column1 AND id < column2)"
        for _, where in OUTCOMES.values()
    )
    values = ", ".join(f"({first:d}, {end:d})" for first, end in ranges)
    found = run(f"SELECT {figures} FROM (VALUES {values}) AS steps ORDER BY column1, column2")
    counts = [Counter(dict(zip(OUTCOMES, row, strict=True))) for row in found]
    listing = links.rows(Commitment)

    def bars(counted: Counter[str], first: int, end: int) -> list[Bar]:
        within = f"after={first - 1}&before={end}"
        return [
            Bar(n, counted[n], f"{listing}?{query}&{within}", n) for n, (query, _) in OUTCOMES.items() if counted[n]
        ]

    steps = zip(starts, counts, ranges, strict=True)
    columns = [Column(start.strftime(period.tick), bars(counted, *ids)) for start, counted, ids in steps]
    return columns, bars(sum(counts, Counter()), ranges[0][0], ranges[-1][1])


def _positions(moments: list[datetime]) -> list[int]:
    """The first ledger position at or after each moment, and then the one past the ledger's end."""
    end = Sight.of().seq + 1
    first = f"(SELECT seq FROM {ENTRIES.name} WHERE created_at >= %s ORDER BY created_at, seq LIMIT 1)"
    [found] = run(
        f"SELECT {', '.join([first] * len(moments))}", [*map(connection.ops.adapt_datetimefield_value, moments)]
    )
    return [*(min(seq or end, end) for seq in found), end]


def answer_times() -> Plot:
    bands = AnswerTime.bands()
    return _plot([Bar(AnswerTime.labels[b], len(ids), links.rows(Commitment, took=b)) for b, ids in bands.items()])


def debts() -> Plot:
    """Who owes the most, with work that nobody has taken under its target."""
    # ';' is the character after ':', so this range holds every capability.
    pools = (Q(target__gt=CAPABILITY, target__lt="capability;"), Q(target=STAFF), Q(target__isnull=True))
    owed = Counter(dict(Agent.objects.annotate(n=counting.OWED).order_by("-n").values_list("name", "n")[:BARS]))
    for pool in pools:
        unclaimed = Commitment.objects.filter(IS_OPEN & pool).values_list("target").annotate(n=Count("*"))
        owed.update(dict(unclaimed.order_by("-n")[:BARS]))
    return _plot(
        [
            Bar(name or "anyone", count, links.rows(Commitment, show="active", obligor=name or EVERYONE))
            for name, count in (+owed).most_common(BARS)
        ]
    )


def context_use() -> Plot:
    limit, agents = threshold("CONTEXT_PRESSURE"), Sight.of().directory.agents
    enabled = (reading for reading in readings.latest().values() if not agents[reading.agent.lower()].disabled)
    fullest = nlargest(BARS, enabled, key=lambda reading: reading.pct)
    return Plot([Bar(r.agent, r.pct, links.page(Agent, r.agent), "bad" * (r.pct > limit)) for r in fullest], 100, "%")


def _plot(bars: list[Bar]) -> Plot:
    top = max((bar.value for bar in bars), default=0)
    return Plot(bars if top else [], top)
