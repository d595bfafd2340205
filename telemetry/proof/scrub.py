"""SQLite overwrites erased text, but the old pages stay in its files until the write-ahead log is emptied."""

import logging
from pathlib import Path
from typing import Any

from django.db import connection

from messaging.db.sql import run

logger = logging.getLogger(__name__)

# Writers wait while a try does, so each is short.
TRIES, TRY_MILLISECONDS = 10, 200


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
        [(busy, _, _)] = run("PRAGMA wal_checkpoint(TRUNCATE)")
        if not busy:
            _marker().unlink(missing_ok=True)
        return not busy
    finally:
        database.turn.give_back()
        run(f"PRAGMA busy_timeout = {patience}")
