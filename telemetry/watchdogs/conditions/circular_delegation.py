from collections.abc import Iterator
from typing import Self

from telemetry.watchdogs.condition import About, Condition, Watch


class CircularDelegation(Condition):
    """Agents' HANDOFFs have brought active work back to an earlier obligor."""

    name, about = "CIRCULAR_DELEGATION", About.CHAIN

    obligors: list[str]

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        for chain_id, (channel, obligors) in watch.scene.circles.items():
            if watch.covers(channel):
                yield cls(str(chain_id), [channel], obligors)

    def describe(self) -> str:
        return f"Chain {self.subject} is going in a circle: {', then '.join(self.obligors)}."
