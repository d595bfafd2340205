from collections.abc import Iterator
from datetime import datetime
from typing import Self

from telemetry.watchdogs.condition import About, Condition, Unit, Watch


class ContextPressure(Condition):
    """An agent's latest reported context use exceeds the threshold."""

    name, about, unit, default = "CONTEXT_PRESSURE", About.AGENT, Unit.PERCENT, 80

    context_window_pct: float
    threshold: float
    reported_at: datetime

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        for agent, _, pct, channel, at in watch.scene.readings.values():
            if pct > watch.threshold and watch.covers(channel) and watch.scene.directory.covered_by(agent):
                yield cls(agent, [channel], pct, watch.threshold, at)

    def describe(self) -> str:
        return f"{self.subject} has used {self.context_window_pct:g}% of its context window (over {self.threshold:g}%)."
