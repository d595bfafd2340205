from collections.abc import Iterator
from datetime import datetime
from typing import Self

from messaging.vocabulary import STAFF
from telemetry.watchdogs.condition import About, Condition, Unit, Watch, when, whom


class Unacknowledged(Condition):
    """A target has work that is still OPEN after the threshold."""

    name, about, unit, default = "UNACKNOWLEDGED", About.TARGET, Unit.SECONDS, 600

    open: int
    oldest_id: int
    oldest_at: datetime

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        cutoff = watch.cutoff
        for target, work in watch.scene.waiting.each(watch.channel):
            # APPROVAL_PENDING tells of what waits for staff.
            if work.oldest_at <= cutoff and target != STAFF:
                yield cls(target, work.channels, work.size, work.oldest_id, work.oldest_at)

    def describe(self) -> str:
        return (
            f"Commitment {self.oldest_id} has waited for {whom(self.subject)} to take it up since "
            f"{when(self.oldest_at)} ({self.open:,} open in all)."
        )
