from collections.abc import Iterator
from typing import Self

from telemetry.watchdogs.condition import About, Condition, Unit, Watch, counted, whom


class QueueDepth(Condition):
    """More than the threshold of commitments are OPEN for a target."""

    name, about, unit, default, least = "QUEUE_DEPTH", About.TARGET, Unit.COUNT, 100, 0

    open: int
    threshold: int

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        for target, work in watch.scene.waiting.each(watch.channel):
            if work.size > watch.threshold:
                yield cls(target, work.channels, work.size, int(watch.threshold))

    def describe(self) -> str:
        return f"The queue for {whom(self.subject)} holds {counted(self.open, 'commitment')} (over {self.threshold:,})."
