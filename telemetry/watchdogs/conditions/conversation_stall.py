from collections.abc import Iterator
from datetime import datetime
from typing import Self

from telemetry.watchdogs.condition import About, Condition, Unit, Watch, when


class ConversationStall(Condition):
    """Acknowledged work has had no message from its obligor for the threshold."""

    name, about, unit, default = "CONVERSATION_STALL", About.AGENT, Unit.SECONDS, 1800

    acknowledged: int
    oldest_id: int
    silent_since: datetime

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        cutoff = watch.cutoff
        for obligor, work in watch.scene.held.each(watch.channel):
            if work.oldest_at <= cutoff:
                yield cls(obligor, work.channels, work.size, work.oldest_id, work.oldest_at)

    def describe(self) -> str:
        return (
            f"{self.subject} has said nothing on commitment {self.oldest_id} since {when(self.silent_since)} "
            f"({self.acknowledged:,} acknowledged in all)."
        )
