from collections.abc import Callable

# What a value of the wrong kind raises, once it is read or hashed. SQLite lets any column hold anything.
UNREADABLE = (ValueError, TypeError, AttributeError, LookupError)

# Told the position reached, and the position to reach.
Progress = Callable[[int, int], None]


def unwatched(done: int, total: int) -> None:
    """The progress of a job that nobody watches."""


class Fault(Exception):
    """The record is not what was written."""

    def __init__(self, position: int, detail: str) -> None:
        super().__init__(f"The ledger fails at position {position}: {detail}")
        self.position = position
