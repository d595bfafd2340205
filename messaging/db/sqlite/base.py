"""Django's SQLite backend, with writers that take turns.

SQLite's own busy wait lets one busy writer starve the rest, and versions before 3.51.3 can corrupt a database when a
checkpoint races a writer on another connection. Holding a file lock from BEGIN through COMMIT prevents both.
"""

import fcntl
import os
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import IO, Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

WRITES = ("INSERT", "UPDATE", "DELETE")


class Turn:
    """A fair lock across threads and processes: whoever waits for the lock holds the queue's door shut."""

    def __init__(self, path: str, timeout: float) -> None:
        private = partial(os.open, mode=0o600)
        self.door, self.lock = (open(f"{path}-{name}", "a", opener=private) for name in ("door", "lock"))  # noqa: SIM115
        self.timeout = timeout
        self.held = False

    def take(self) -> None:
        deadline = time.monotonic() + self.timeout
        self._acquire(self.door, deadline)
        try:
            self._acquire(self.lock, deadline)
            self.held = True
        finally:
            fcntl.flock(self.door, fcntl.LOCK_UN)

    def give_back(self) -> None:
        if self.held:
            self.held = False
            fcntl.flock(self.lock, fcntl.LOCK_UN)

    def close(self) -> None:
        self.held = False
        self.door.close()
        self.lock.close()

    @staticmethod
    def _acquire(file: IO[str], deadline: float) -> None:
        # A blocking flock cannot time out.
        while True:
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if time.monotonic() > deadline:
                    raise OperationalError("another process has held the write lock for too long") from None
                time.sleep(0.0005)


@lru_cache(maxsize=256)
def _converted(query: str) -> str:
    return base.SQLiteCursorWrapper.convert_query(None, query)  # type: ignore[arg-type]  # it has no use for `self`


class Cursor(base.SQLiteCursorWrapper):
    """Django rewrites a statement's placeholders on each execution, and a bulk insert has hundreds."""

    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        return _converted(query) if param_names is None else super().convert_query(query, param_names=param_names)


class DatabaseWrapper(base.DatabaseWrapper):
    # Both hold 64 bits, but only an `integer` primary key is the table's own key and needs no index beside it.
    data_types = {**base.DatabaseWrapper.data_types, "BigIntegerField": "integer"}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.execute_wrappers.append(self._write_in_turn)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        connection = super().get_new_connection(conn_params)
        self.turn = Turn(conn_params["database"], conn_params["timeout"])
        return connection

    def create_cursor(self, name: str | None = None) -> Any:
        return self.connection.cursor(factory=Cursor)

    def _write_in_turn(self, execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        """A write outside a transaction, as of a session or beat's schedule, waits its turn too."""
        if self.turn.held or not sql.startswith(WRITES):
            return execute(sql, *args)
        self.turn.take()
        try:
            return execute(sql, *args)
        finally:
            self.turn.give_back()

    def _start_transaction_under_autocommit(self) -> None:
        self.turn.take()
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            self.turn.give_back()
            raise

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]
        if self.connection:
            self.turn.give_back()

    def _rollback(self) -> None:
        super()._rollback()  # type: ignore[misc]
        if self.connection:
            self.turn.give_back()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self.turn.close()
