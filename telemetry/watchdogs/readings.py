"""How full each agent says that its context window is. For staff: nothing here is narrowed by visibility."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from django.db.models import OuterRef, QuerySet, Subquery

from messaging.models import Agent, Entry

REPORTED = Entry.objects.filter(context_window_pct__isnull=False)


class Reading(NamedTuple):
    agent: str
    seq: int
    pct: float
    channel: str
    at: datetime


def latest(names: Collection[str] | None = None) -> dict[str, Reading]:
    agents = Agent.objects.all() if names is None else Agent.objects.filter(name__in=names)
    newest = REPORTED.filter(actor=OuterRef("name")).order_by("-seq").values("seq")[:1]
    entries = Entry.objects.filter(seq__in=agents.values(seq=Subquery(newest)))
    return {reading.agent: reading for reading in _readings(entries)}


def latest_between(after: int, until: int) -> dict[str, Reading]:
    entries = REPORTED.filter(seq__gt=after, seq__lte=until).order_by("seq")
    return {reading.agent: reading for reading in _readings(entries)}


def history(agent: str, limit: int = 100) -> list[Reading]:
    """Newest first."""
    return _readings(REPORTED.filter(actor=agent).order_by("-seq")[:limit])


def _readings(entries: QuerySet[Entry]) -> list[Reading]:
    return list(map(Reading._make, entries.values_list("actor", "seq", "context_window_pct", "channel", "created_at")))
