"""When each agent last called. Kept in memory and saved now and then, so that a call costs no write."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from messaging import limits
from messaging.models import Agent
from messaging.parties import Party
from messaging.refusals import RateLimited


class Presence:
    def __init__(self) -> None:
        self.unsaved: dict[str, datetime] = {}
        self._waits: Counter[str] = Counter()

    def seen(self, party: Party) -> None:
        self.unsaved[party.name] = datetime.now(UTC)

    def check_room(self, party: Party) -> None:
        if self._waits[party.name] >= limits.WAITS_PER_AGENT:
            raise RateLimited(f"An agent may have {limits.WAITS_PER_AGENT:,} waits open at once. Let some end first.")

    @contextmanager
    def waiting(self, party: Party) -> Iterator[None]:
        """An agent is present for as long as it has a wait open."""
        self.check_room(party)
        self._waits[party.name] += 1
        try:
            yield
        finally:
            self._waits[party.name] -= 1
            self.seen(party)

    def last_seen(self, agent: Agent) -> datetime | None:
        if self._waits[agent.name]:
            return datetime.now(UTC)
        return self.unsaved.get(agent.name) or agent.last_seen_at

    def present(self) -> dict[str, datetime]:
        return self.unsaved | dict.fromkeys(+self._waits, datetime.now(UTC))

    def saved(self, times: dict[str, datetime]) -> None:
        self.unsaved = {name: at for name, at in self.unsaved.items() if name not in times or at > times[name]}


presence = Presence()
