"""Reads the record a page at a time. No transaction is held, so a long read never stands in a writer's way."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.db import OperationalError

from commitments.models import Commitment
from messaging import history
from messaging.db.sql import run
from messaging.db.tables import M, Table
from messaging.ledger import ENTRIES, HEAD, MESSAGES, READ_HEAD
from messaging.models import Entry, Message
from telemetry.models import Checkpoint
from telemetry.proof.faults import UNREADABLE, Fault
from telemetry.proof.seals import Seal

PAGE_ROWS = 4000
CHECKPOINTS, COMMITMENTS = Table(Checkpoint), Table(Commitment)
POSITIONED: dict[str, Table] = {"entry": ENTRIES, "message": MESSAGES, "commitment": COMMITMENTS}


class End(NamedTuple):
    seq: int
    hash: str


class Span(NamedTuple):
    first: int
    last: int

    def rows(self, table: Table[M]) -> dict[int, M]:
        key = table.model._meta.pk.attname
        try:
            return {row.__dict__[key]: row for row in table.where(f"{key} BETWEEN %s AND %s ORDER BY {key}", self)}
        except (*UNREADABLE, OperationalError) as error:
            if isinstance(error, OperationalError) and "decode to UTF-8" not in str(error):
                raise
            # Ends the half-read statement, which would pin SQLite's log.
            run("SELECT 1")
            if self.first == self.last:
                raise Fault(self.first, f"its {table.model._meta.verbose_name} cannot be read: {error}") from None
            for seq in range(self.first, self.last + 1):
                Span(seq, seq).rows(table)
            raise

    def entries(self) -> list[Entry]:
        return list(self.rows(ENTRIES).values())

    def messages(self) -> dict[int, Message]:
        return self.rows(MESSAGES)

    def seals(self) -> list[Seal]:
        return [Seal.of(row) for row in self.rows(CHECKPOINTS).values()]


def spans(after: int, until: int) -> Iterator[Span]:
    """Each is short enough for its messages to fit in memory."""
    while after < until:
        last = min(after + PAGE_ROWS, until)
        sizes = run(
            f"SELECT id, CAST(size AS BIGINT) FROM {MESSAGES.name} WHERE id > %s AND id <= %s ORDER BY id",
            [after, last],
        )
        if len(fit := history.fitting(sizes)) < len(sizes):
            last = fit[-1] if fit else sizes[0][0]
        yield Span(after + 1, last)
        after = last


def end() -> End:
    """Where the ledger's head says that it ends."""
    if not (found := run(READ_HEAD)):
        raise Fault(1, "the row that records its end is missing.")
    return End(*found[0][:2])


def compare(row: Message | Commitment, stated: dict[str, Any]) -> None:
    if not stated.items() <= row.__dict__.items():
        wrong = ", ".join(name for name, value in stated.items() if row.__dict__.get(name) != value)
        raise Fault(row.id, f"{row._meta.verbose_name} {row.id} was altered: it differs from the ledger in {wrong}.")


def check_nothing_outside() -> None:
    for name, table in POSITIONED.items():
        key = table.model._meta.pk.attname
        # One statement, so that the head and the rows are seen at the same moment.
        beyond = f"SELECT min({key}) FROM {table.name} WHERE {key} > head.seq"
        [(last, past, lowest)] = run(
            f"SELECT seq, ({beyond}), (SELECT min({key}) FROM {table.name}) FROM {HEAD.name} head"
        )
        if lowest is not None and lowest < 1:
            raise Fault(lowest, f"{name} {lowest} is before the ledger's start.")
        if past is not None:
            raise Fault(last + 1, f"{name} {past} is past the ledger's end: it was forged, or the end was cut off.")
