from collections.abc import Iterator
from datetime import datetime
from typing import Self

from messaging.vocabulary import STAFF
from telemetry.watchdogs.condition import About, Condition, Unit, Watch, when


class ApprovalPending(Condition):
    """A request to staff has waited for the threshold."""

    name, about, unit, default = "APPROVAL_PENDING", About.TARGET, Unit.SECONDS, 300

    waiting: int
    oldest_id: int
    oldest_at: datetime

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        for target, work in watch.scene.waiting.each(watch.channel):
            if target == STAFF and work.oldest_at <= watch.cutoff:
                yield cls(STAFF, work.channels, work.size, work.oldest_id, work.oldest_at)

    def describe(self) -> str:
        return (
            f"Commitment {self.oldest_id} has waited for staff since {when(self.oldest_at)} "
            f"({self.waiting:,} waiting in all)."
        )
