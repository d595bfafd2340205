"""Rebuilds each commitment from the changes that the entries state, and compares it with its row."""

from collections.abc import Sequence
from typing import Any

from commitments.models import Commitment
from messaging.db.sql import marks
from messaging.models import Entry
from telemetry.proof.faults import Fault
from telemetry.proof.scratch import Scratch
from telemetry.proof.stored import COMMITMENTS, Span, compare

UNSTATED = ("size", "lease_expires_at")
BLANK = dict.fromkeys(name for name in COMMITMENTS.names if name not in UNSTATED)

Changes = Sequence[tuple[Entry, dict[str, Any]]]
States = dict[int, dict[str, Any]]


class Replay(Scratch):
    """Holds the commitments whose rows have a later version than the entries so far account for."""

    def check(self, span: Span, changes: Changes) -> None:
        states = self.take({change["id"] for _, change in changes if change["id"] < span.first})
        rows = span.rows(COMMITMENTS)
        for entry, change in changes:
            if change["id"] == entry.seq:
                states.setdefault(entry.seq, BLANK | {"created_at": entry.created_at})
            elif change["id"] not in states:
                raise Fault(change["id"], f"commitment {change['id']} lacks the change that entry {entry.seq} made.")
        if forged := rows.keys() - states.keys():
            raise Fault(min(forged), f"commitment {min(forged)} exists, and no entry opened it.")
        self._settle(span, states, changes, rows)

    def catch_up(self, span: Span, changes: Changes) -> None:
        """Follows only those that changed while they were being checked."""
        states = self.take({change["id"] for _, change in changes})
        self._settle(span, states, [(entry, change) for entry, change in changes if change["id"] in states], {})

    def expect_between(self, after: int, until: int) -> None:
        if (id := self.first_not_due(after, until)) is not None:
            raise Fault(id, f"commitment {id} was altered: no entry made its latest change.")

    def _settle(self, span: Span, states: States, changes: Changes, rows: dict[int, Commitment]) -> None:
        for entry, change in changes:
            states[change["id"]].update(change, version=entry.seq)
        earlier = list(states.keys() - rows.keys())
        rows = rows | {row.id: row for row in COMMITMENTS.where(f"id IN ({marks(earlier)})", earlier)}
        unsettled = []
        for id, state in sorted(states.items()):
            if (row := rows.get(id)) is None:
                raise Fault(id, f"commitment {id} is missing.")
            if isinstance(row.version, int) and row.version > span.last:
                unsettled.append((id, row.version, state))
            else:
                compare(row, state)
        self.put(unsettled)
