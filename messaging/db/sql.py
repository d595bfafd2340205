"""Runs the hot paths' statements, with less work for each than `connection.cursor()` does."""

import threading
from collections.abc import Collection, Sequence
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.utils import CursorWrapper


class _Cursors(threading.local):
    connection: Any = None

    def current(self) -> CursorWrapper:
        if self.connection is None or self.connection is not self.plain.db.connection:
            self._open()
        return self.prepared if self.plain.db.in_atomic_block else self.plain

    def _open(self) -> None:
        database: Any = connections[DEFAULT_DB_ALIAS]
        self.plain: CursorWrapper = database.cursor()
        self.prepared, self.connection = self.plain, database.connection
        if database.vendor == "postgresql":
            # Django's cursor inlines its parameters, so PostgreSQL plans each statement afresh. A kept plan is safe
            # only under the write lock, where table scans are off: one made for a small table would outlive it.
            self.connection.prepare_threshold = 2
            self.prepared = database.make_cursor(database.Database.Cursor(self.connection))
            # Django reads a timestamp in Python, and psycopg's own loader does it in C.
            stock = database.Database.adapters
            for kept in (self.plain, self.prepared):
                kept.cursor.adapters.register_loader("timestamptz", stock.get_loader(stock.types["timestamptz"].oid, 0))


# This thread's cursor, which lasts as long as its connection.
cursor = _Cursors().current


def run(sql: str, params: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """For a statement that returns rows."""
    with (kept := cursor()).db.wrap_database_errors:
        kept.execute(sql, params)
        return kept.cursor.fetchall()


def on_postgresql() -> bool:
    return cursor().db.vendor == "postgresql"


def marks(values: Collection[Any]) -> str:
    """The placeholders of an `IN (...)` list."""
    return ",".join(["%s"] * len(values)) or "NULL"


def none_of(column: str, values: Collection[Any]) -> str:
    return f"{column} NOT IN ({marks(values)})" if values else "1=1"
