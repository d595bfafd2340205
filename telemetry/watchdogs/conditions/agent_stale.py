from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Self

from messaging import pulses
from messaging.models import Agent
from telemetry.watchdogs.condition import About, Condition, Unit, Watch, counted, when
from telemetry.watchdogs.piles import Figures


class AgentStale(Condition):
    """An agent has owed work and made no call for the threshold."""

    name, about, unit, default = "AGENT_STALE", About.AGENT, Unit.SECONDS, 600

    owed: int
    silent_since: datetime
    last_seen_at: datetime | None

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        scene, cutoff = watch.scene, watch.cutoff
        owed: dict[str, list[Figures]] = defaultdict(list)
        for piles in (scene.waiting, scene.held):
            for subject, figures in piles.each(watch.channel):
                owed[subject].append(figures)
        if not any(figures.oldest_at <= cutoff for both in owed.values() for figures in both):
            return
        # Servers save what they have seen only now and then, so a shorter silence proves nothing.
        absent = Agent.objects.exclude(last_seen_at__gt=min(cutoff, scene.now - pulses.OUTAGE))
        for agent, seen in absent.values_list("name", "last_seen_at"):
            if (both := owed.get(agent)) and (since := min(figures.oldest_at for figures in both)) <= cutoff:
                channels = sorted({channel for figures in both for channel in figures.channels})
                yield cls(agent, channels, sum(figures.size for figures in both), max(since, seen or since), seen)

    def describe(self) -> str:
        silence = f"has made no call since {when(self.last_seen_at)}" if self.last_seen_at else "has never called"
        return f"{self.subject} owes {counted(self.owed, 'commitment')} and {silence}."
