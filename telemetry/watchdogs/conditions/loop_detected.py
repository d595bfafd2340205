import json
from collections import OrderedDict
from collections.abc import Iterator
from typing import Self

from messaging import history, limits
from messaging.models import Message
from messaging.parties import target_for
from messaging.vocabulary import STAFF
from telemetry.watchdogs.condition import About, Condition, Unit, Watch
from telemetry.watchdogs.conversations import Request, Tally, over_threshold

# Bounds the memory for an endless conversation. A request repeated further apart than this goes unnoticed.
REMEMBERED = 10_000


class Repeats(Tally):
    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.by_gist: OrderedDict[int, list[Request]] = OrderedDict()
        self.repeated: dict[int, list[Request]] = {}

    def add(self, requests: list[Request], previous: Request | None) -> None:
        from_agents = [request for request in requests if target_for(request.sender) != STAFF]
        for request, message in _with_messages(from_agents):
            if message.redacted:
                continue
            gist = _gist(message)
            same = self.by_gist[gist] = self.by_gist.pop(gist, []) or self.repeated.get(gist, [])
            same.append(request)
            if len(same) >= self.threshold:
                self.repeated[gist] = same
            if len(self.by_gist) > REMEMBERED:
                self.by_gist.popitem(last=False)

    def counted(self, window_start: int) -> list[Request]:
        for same in self.repeated.values():
            same[:] = [request for request in same if request.id >= window_start]
        self.repeated = {gist: same for gist, same in self.repeated.items() if len(same) >= self.threshold}
        return max(self.repeated.values(), key=lambda same: (len(same), same[-1].id), default=[])


def _with_messages(requests: list[Request]) -> Iterator[tuple[Request, Message]]:
    """A page at a time, as each may hold a mebibyte."""
    start = 0
    while page := requests[start : start + limits.PAGE_ROWS]:
        ids = history.fitting((request.id, request.size) for request in page)
        messages = history.load(ids)
        yield from ((request, messages[request.id]) for request in page[: len(ids)])
        start += len(ids)


def _gist(message: Message) -> int:
    data = message.data and json.dumps(json.loads(message.data, parse_int=str), sort_keys=True, ensure_ascii=False)
    texts = (" ".join((text or "").casefold().split()) for text in (message.content, data))
    # The same question about each of several jobs is not a loop.
    return hash((message.sender, message.target, message.type, message.about_id, *texts))


class LoopDetected(Condition):
    """An agent has sent the same request to the same target the threshold or more of times within the hour."""

    name, about, unit, default, least = "LOOP_DETECTED", About.CONVERSATION, Unit.COUNT, 3, 2

    sender: str
    repeats: int
    latest_id: int

    @classmethod
    def find(cls, watch: Watch) -> Iterator[Self]:
        for name, same in over_threshold(watch, Repeats):
            yield cls(name, sorted({request.channel for request in same}), same[0].sender, len(same), same[-1].id)

    def describe(self) -> str:
        return (
            f"{self.sender} has sent the same request {self.repeats:,} times within the hour in conversation "
            f"{self.subject}, last as message {self.latest_id}."
        )
