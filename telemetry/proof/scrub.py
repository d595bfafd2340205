"""SQLite overwrites erased text, but the old pages stay in its files until the write-ahead log is emptied."""

import logging
from pathlib import Path
from typing import Any

from django.db import connection

from messaging import limits
from messaging.db.sql import cursor, run

logger = logging.getLogger(__name__)

# Writers wait while a try does, so each is short.
TRIES, TRY_MILLISECONDS = 10, 200
# A row that SQLite moves can leave a copy in the unused part of its old page, and only rebuilding the file removes
# that. A larger file would keep writers waiting for too long.
REBUILT_BYTES = 32 * limits.MIB


def _marker() -> Path:
    return Path(f"{connection.settings_dict['NAME']}-scrub")


def require() -> None:
    """Call under the write lock. The need outlives a crash."""
    if connection.vendor == "sqlite":
        _marker().touch(mode=0o600)


def finish() -> None:
    if connection.vendor == "sqlite" and _marker().exists() and not any(_emptied() for _ in range(TRIES)):
        logger.warning("A long read keeps erased text in SQLite's write-ahead log. Beat will clear it afterwards.")


def _emptied() -> bool:
    database: Any = connection
    [(patience,)] = run("PRAGMA busy_timeout")
    database.turn.take()
    try:
        run(f"PRAGMA busy_timeout = {TRY_MILLISECONDS}")
        emptied = _checkpoint()
        if emptied and Path(database.settings_dict["NAME"]).stat().st_size <= REBUILT_BYTES:
            cursor().execute("VACUUM")
            emptied = _checkpoint()
        if emptied:
            _marker().unlink(missing_ok=True)
        return emptied
    finally:
        database.turn.give_back()
        run(f"PRAGMA busy_timeout = {patience}")


def _checkpoint() -> bool:
    [(busy, _, _)] = run("PRAGMA wal_checkpoint(TRUNCATE)")
    return not busy
