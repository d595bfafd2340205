"""The one way to write: lock the ledger's head, read the clock, append, commit, then tell the waiters."""

import os
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from typing import Any

from django.db import transaction

from messaging import directory, hashing
from messaging.db import sql, tables
from messaging.db.tables import M, Table
from messaging.input.readings import Reading
from messaging.live.wakeups import NOTIFY_CHANNEL, News, wakeups
from messaging.models import Entry, Head, InboxItem, Message
from messaging.parties import Party

MESSAGES, ENTRIES, INBOX_ITEMS = Table(Message), Table(Entry), Table(InboxItem)
HEAD = Table(Head, mutable=("seq", "hash", "directory_version"))
READ_HEAD = f"SELECT seq, hash, directory_version FROM {HEAD.name} WHERE id = 1"
# Nothing that holds up every writer may scan a table, whatever the planner's statistics say.
LOCK_HEAD = READ_HEAD.replace(" FROM", ", set_config('enable_seqscan', 'off', true) FROM") + " FOR UPDATE"
KEY_USED = f"SELECT 1 FROM {MESSAGES.name} WHERE sender = %s AND idempotency_key = %s"


class KeyWasUsed(Exception):
    """An idempotency key that was assumed to be new is not, so the transaction must be rolled back."""


def _random_hex() -> Iterator[str]:
    """128 bits at a time, drawn in bulk because each draw gives up the GIL."""
    while True:
        yield from os.urandom(512).hex(" ", 16).split()


class Ledger:
    """The ledger while this transaction holds its lock. What is appended stays in memory until `flush`."""

    def __init__(self) -> None:
        # SQLite has no row locks: there, the transaction's BEGIN took the lock.
        [head] = sql.run(LOCK_HEAD if sql.on_postgresql() else READ_HEAD)
        self.seq, self._hash, self._directory_version = head[:3]
        self.directory = directory.cache.at(self._directory_version)
        self.now = datetime.now(UTC)
        self.random = _random_hex()
        # Senders' idempotency keys that nobody has looked up. The next flush does, in the same round trip.
        self.assumed_new: list[tuple[str, str]] = []
        self._news = News(after=self.seq)
        self._unsaved: defaultdict[Table[Any], dict[Hashable, Any]] = defaultdict(dict)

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
        message.id, message.created_at, message.salt = self.next_seq, self.now, next(self.random)
        message.audience, message.excerpt = " ".join(audience), message.expected_excerpt()
        details = hashing.message_facts(message)
        details["digest"] = hashing.body_digest(message)
        if changes:
            details["changes"] = changes
        columns = reading._asdict() if reading else {}
        self._append(
            Entry.MESSAGE, message.sender, details, message.channel, correlation_id=message.correlation_id, **columns
        )
        self.keep(MESSAGES, message, message.id)
        for address in audience:
            self.keep(INBOX_ITEMS, INBOX_ITEMS.new(address=address, message_id=message.id), (address, message.id))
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
        self.keep(ENTRIES, entry, self.seq)

    def keep(self, table: Table[M], row: M, key: Hashable) -> None:
        """Saves a row with the next flush, in place of any earlier one with that key."""
        self._unsaved[table][key] = row

    def flush(self) -> None:
        """Writes what is in memory, so that a query in this transaction sees it."""
        unsaved = {table: rows.values() for table, rows in self._unsaved.items()}
        if tables.save(unsaved, " UNION ALL ".join([KEY_USED] * len(self.assumed_new)), *chain(*self.assumed_new)):
            raise KeyWasUsed
        self._unsaved.clear()
        self.assumed_new.clear()

    def _finish(self) -> None:
        if self.seq > self._news.after:
            self.keep(HEAD, HEAD.new(id=1, seq=self.seq, hash=self._hash, directory_version=self._directory_version), 1)
            if sql.on_postgresql() and wakeups.has_company:
                sql.run("SELECT pg_notify(%s, %s)", [NOTIFY_CHANNEL, wakeups.process])
        self.flush()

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
