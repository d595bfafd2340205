from collections import deque
from collections.abc import Iterator
from typing import Self

from telemetry.watchdogs.condition import About, Condition, Unit, Watch, counted
from telemetry.watchdogs.conversations import Request, Tally, over_threshold


class Rounds(Tally):
    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.rounds: deque[Request] = deque()
        self.asked_about: set[int | None] = {None}

    def add(self, requests: list[Request], previous: Request | None) -> None:
        for request in requests:
            if not previous or not self._same_round(request, previous):
                self.rounds.append(request)
            self.asked_about.add(request.about_id)
            previous = request

    def _same_round(self, request: Request, previous: Request) -> bool:
        """A fan-out is one round, and so are its workers' first questions, each about a job of its own."""
        fans_out = previous.sender == request.sender and (previous.closed_by or request.id) >= request.id
        fans_in = previous.about_id is not None and request.about_id not in self.asked_about
        return fans_out or (fans_in and request.about_id != previous.id)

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
