"""Commitments sorted into piles by subject, with figures that are counted again only when a pile changes."""

import sys
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

# The time that counts, the commitment's id and its channel. A plain tuple, which the garbage collector stops visiting.
Item = tuple[datetime, int, str]


class Figures(NamedTuple):
    size: int
    oldest_at: datetime
    oldest_id: int
    channels: list[str]


class Piles:
    """A chain is in at most one pile, as its latest link."""

    def __init__(self) -> None:
        self._subjects: dict[int, str] = {}
        self._piles: dict[str, dict[int, Item]] = {}
        self._figures: dict[str, dict[str | None, Figures | None]] = {}

    def put(self, chain_id: int, subject: str, at: datetime, id: int, channel: str) -> None:
        self.drop(chain_id)
        self._subjects[chain_id] = sys.intern(subject)
        self._piles.setdefault(subject, {})[chain_id] = (at, id, sys.intern(channel))
        self._figures[subject] = {}

    def drop(self, chain_id: int) -> None:
        if (subject := self._subjects.pop(chain_id, None)) is not None:
            del self._piles[subject][chain_id]
            self._figures[subject] = {}
            if not self._piles[subject]:
                del self._piles[subject], self._figures[subject]

    def each(self, channel: str | None) -> Iterator[tuple[str, Figures]]:
        """The subjects that have any in the channel, or in all channels."""
        for subject, counted in self._figures.items():
            if channel not in counted:
                counted[channel] = self._count(subject, channel)
            if figures := counted[channel]:
                yield subject, figures

    def _count(self, subject: str, channel: str | None) -> Figures | None:
        items = [item for item in self._piles[subject].values() if channel is None or item[2] == channel]
        if not items:
            return None
        at, id, _ = min(items)
        return Figures(len(items), at, id, sorted({item[2] for item in items}))
