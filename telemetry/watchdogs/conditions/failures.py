from collections.abc import Iterator
from typing import Self

from telemetry.watchdogs.condition import About, Condition, Unit, Watch, counted, whom


class Failures(Condition):
    """The threshold or more of a target's commitments failed or expired within the hour."""

    name, about, unit, default = "FAILURES", About.TARGET, Unit.COUNT, 5

    failures: int
    oldest_id: int

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        for target, work in watch.scene.failed.each(watch.channel):
            if work.size >= watch.threshold:
                yield cls(target, work.channels, work.size, work.oldest_id)

    def describe(self) -> str:
        return f"{counted(self.failures, 'commitment')} for {whom(self.subject)} failed or expired within the hour."
