from collections import deque
from collections.abc import Iterator
from typing import Self

from telemetry.watchdogs.condition import About, Condition, Unit, Watch, counted
from telemetry.watchdogs.conversations import Request, Tally, over_threshold


class Rounds(Tally):
    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.rounds: deque[Request] = deque()

    def add(self, requests: list[Request], previous: Request | None) -> None:
        for request in requests:
            # A fan-out is one round: each of its requests follows the same sender's, which is still active.
            if not previous or previous.sender != request.sender or (previous.closed_by or request.id) < request.id:
                self.rounds.append(request)
            previous = request

    def counted(self, window_start: int) -> list[Request]:
        while self.rounds and self.rounds[0].id < window_start:
            self.rounds.popleft()
        return list(self.rounds)


class RunawayConversation(Condition):
    """A conversation has gone the threshold or more of rounds within the hour."""

    name, about, unit, default = "RUNAWAY_CONVERSATION", About.CONVERSATION, Unit.COUNT, 20

    rounds: int
    parties: list[str]

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        for name, rounds in over_threshold(watch, Rounds):
            yield cls(name, sorted({r.channel for r in rounds}), len(rounds), sorted({r.sender for r in rounds}))

    def describe(self) -> str:
        among = ", ".join(self.parties) if len(self.parties) <= 5 else f"{len(self.parties):,} parties"
        return f"Conversation {self.subject} has gone {counted(self.rounds, 'round')} within the hour ({among})."
