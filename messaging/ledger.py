"""The one way to write: lock the ledger's head, read the clock, append, commit, then tell the waiters."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from django.db import connection, transaction

from messaging import directory, hashing
from messaging.db.tables import Table, run
from messaging.input.readings import Reading
from messaging.live.wakeups import NOTIFY_CHANNEL, News, wakeups
from messaging.models import Entry, Head, InboxItem, Message
from messaging.parties import Party

MESSAGES, ENTRIES, INBOX_ITEMS = Table(Message), Table(Entry), Table(InboxItem)
HEAD = Head._meta.db_table
READ_HEAD = f"SELECT seq, hash, directory_version FROM {HEAD} WHERE id = 1"


class Ledger:
    """The ledger while this transaction holds its lock. What is appended stays in memory until `flush`."""

    def __init__(self) -> None:
        # SQLite has no row locks: there, the transaction's BEGIN took the lock.
        [head] = run(READ_HEAD + (" FOR UPDATE" if connection.features.has_select_for_update else ""))
        self.seq, self._hash, self._directory_version = head
        self.directory = directory.cache.at(self._directory_version)
        self.now = datetime.now(UTC)
        self._news = News(after=self.seq)
        self._entries: list[Entry] = []
        self._messages: list[Message] = []
        self._items: list[InboxItem] = []

    @property
    def next_seq(self) -> int:
        return self.seq + 1

    def post(
        self,
        message: Message,
        audience: Collection[str],
        changes: Sequence[dict[str, Any]] = (),
        reading: Reading | None = None,
    ) -> None:
        """Appends a message, with the changes that it made, and puts it in the inboxes of its audience."""
        message.id, message.created_at, message.salt = self.next_seq, self.now, os.urandom(16).hex()
        message.audience = " ".join(audience)
        details = hashing.message_facts(message)
        details["digest"] = hashing.body_digest(message)
        if changes:
            details["changes"] = changes
        columns = reading._asdict() if reading else {}
        self._append(
            Entry.MESSAGE, message.sender, details, message.channel, correlation_id=message.correlation_id, **columns
        )
        self._messages.append(message)
        self._items += [INBOX_ITEMS.new(address=address, message_id=message.id) for address in audience]
        self._news.messages.append(message)

    def record(self, actor: Party, kind: str, details: dict[str, Any], channel: str | None = None) -> int:
        """Appends an administrative act, and returns its position."""
        self._append(kind, actor.name, details, channel)
        self._directory_version = self.seq
        return self.seq

    def _append(self, kind: str, actor: str, details: dict[str, Any], channel: str | None, **columns: Any) -> None:
        self.seq += 1
        entry = ENTRIES.new(
            seq=self.seq,
            format=hashing.FORMAT,
            previous_hash=self._hash,
            created_at=self.now,
            kind=kind,
            actor=actor,
            channel=channel,
            details=hashing.canonical(details).decode(),
            **columns,
        )
        entry.hash = self._hash = hashing.entry_hash(entry)
        self._entries.append(entry)

    def flush(self) -> None:
        """Writes what was appended, so that a query in this transaction sees it."""
        MESSAGES.save(self._messages)
        ENTRIES.save(self._entries)
        INBOX_ITEMS.save(self._items)
        self._messages, self._entries, self._items = [], [], []

    def _finish(self) -> None:
        if self.seq == self._news.after:
            return
        self.flush()
        move = f"UPDATE {HEAD} SET seq = %s, hash = %s, directory_version = %s WHERE id = 1"
        params = [self.seq, self._hash, self._directory_version]
        if connection.vendor == "postgresql":
            move += f" RETURNING pg_notify('{NOTIFY_CHANNEL}', %s)"
            params.append(wakeups.process)
        run(move, params)

    def _announce(self) -> None:
        if self.seq > self._news.after:
            wakeups.announce(self._news)
            # A key revoked here stops working here before its revoker is answered.
            directory.cache.at(self._directory_version)


@contextmanager
def writing() -> Iterator[Ledger]:
    """A write transaction. It must be the outermost: locking any other row before the head can deadlock."""
    with transaction.atomic(durable=True):
        ledger = Ledger()
        yield ledger
        ledger._finish()
    ledger._announce()
