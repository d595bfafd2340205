"""What a verification must remember between pages. It spills to disk, so memory stays flat however much there is."""

import pickle
import sqlite3
from collections.abc import Collection, Iterable
from typing import Any


class Scratch:
    """Positions that wait for a later entry to settle them, each with the position where that is due."""

    def __init__(self) -> None:
        # With no name, SQLite makes a private file and deletes it on closing.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE waiting (id INTEGER PRIMARY KEY, due INTEGER, value BLOB)")

    def close(self) -> None:
        self._db.close()

    def put(self, items: Iterable[tuple[int, int, Any]]) -> None:
        rows = ((id, due, pickle.dumps(value)) for id, due, value in items)
        self._db.executemany("REPLACE INTO waiting VALUES (?, ?, ?)", rows)

    def take(self, ids: Collection[int]) -> dict[int, Any]:
        taken = "DELETE FROM waiting WHERE id IN (SELECT value FROM json_each(?)) RETURNING id, value"
        return {id: pickle.loads(value) for id, value in self._db.execute(taken, [str(list(ids))])}

    def first(self) -> int | None:
        return self._db.execute("SELECT min(id) FROM waiting").fetchone()[0]

    def first_not_due(self, after: int, until: int) -> int | None:
        stray = "SELECT min(id) FROM waiting WHERE NOT (due > ? AND due <= ?)"
        return self._db.execute(stray, [after, until]).fetchone()[0]
