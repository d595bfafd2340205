"""A backup is a data directory, so restoring one is pointing QHORUS_DATA_DIR at a copy of it."""

import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from django.conf import settings
from django.db import connection

from messaging.datadir import generated


def back_up(folder: Path) -> None:
    """Takes one snapshot, and holds up no writer. The folder appears whole or not at all."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as name:
        draft = Path(name)
        connection.ensure_connection()
        with closing(sqlite3.connect(generated(draft / "qhorus.sqlite3", bytes))) as copy:
            connection.connection.backup(copy)
        generated(draft / "secret.key", settings.SECRET_KEY.encode)
        generated(draft / "signing-key.pem", settings.QHORUS_SIGNING_KEY_FILE.read_bytes)
        _flush(draft)
        draft.rename(folder)
    _flush(folder.parent)


def _flush(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
