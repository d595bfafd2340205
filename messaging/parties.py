"""Whoever can send a message: an agent, a member of staff, or Qhorus itself."""

from contextvars import ContextVar
from dataclasses import dataclass

from messaging.refusals import Forbidden
from messaging.vocabulary import STAFF


@dataclass(frozen=True, slots=True)
class Party:
    name: str
    targets: tuple[str, ...] = ()
    is_agent: bool = True
    is_admin: bool = False
    # The prefix of the key that it called with, which is checked again under the write lock.
    key: str | None = None

    @classmethod
    def staff(cls, username: str) -> "Party":
        return cls(f"{STAFF}:{username}", (STAFF,), is_agent=False, is_admin=True)

    def covers(self, target: str | None) -> bool:
        return target is None or target in self.targets

    def require_admin(self, act: str) -> None:
        if not self.is_admin:
            raise Forbidden(f"Only an admin agent may {act}.")


SYSTEM = Party("system", is_agent=False, is_admin=True)


def target_for(name: str) -> str:
    """The target that reaches the party with this name. All staff share one."""
    return STAFF if name.startswith(f"{STAFF}:") else name


# The agent whose request this task serves, for the log and for fair queues.
caller: ContextVar[str | None] = ContextVar("caller", default=None)
