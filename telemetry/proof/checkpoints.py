"""Beat signs the ledger's end, once it has checked that this continues what it signed before."""

import os
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from django.conf import settings
from django.db import IntegrityError, connection

from messaging.parties import Party
from messaging.refusals import NotFound
from messaging.sight import Sight
from telemetry.models import Checkpoint
from telemetry.proof import seals, stored
from telemetry.proof.chain import Chain
from telemetry.proof.seals import Seal
from telemetry.proof.stored import Span

# A longer backlog is signed over several runs.
ENTRIES_A_RUN = 200_000


def latest() -> Checkpoint | None:
    return Checkpoint.objects.order_by("seq").last()


def published(party: Party) -> Seal:
    Sight.of(party)
    if (row := latest()) is None:
        raise NotFound("No checkpoint has been signed yet. Beat signs one every few seconds: try again shortly.")
    return Seal.of(row)


def copy_path() -> Path:
    """Where the latest checkpoint is also kept, out of reach of whoever can change only the database."""
    database = Path(connection.settings_dict["NAME"]).name
    return settings.QHORUS_DATA_DIR / "checkpoints" / f"{connection.vendor}-{database}.json"


def last_known() -> list[Seal]:
    """The latest checkpoint in the data directory, and the latest in the database."""
    kept = [Seal.read(path)] if (path := copy_path()).exists() else []
    return [*kept, *([Seal.of(row)] if (row := latest()) else [])]


def sign() -> Seal | None:
    """Signs what is new, if anything is. Raises a `Fault` if the ledger does not continue its last checkpoint."""
    known = last_known()
    start = min((seal.seq for seal in known), default=0)
    end = stored.end()
    chain = _resumed(min(start, end.seq))
    chain.expect(known)
    until = min(end.seq, max((seal.seq for seal in known), default=0) + ENTRIES_A_RUN)
    for span in stored.spans(chain.seq, until):
        for entry in span.entries():
            chain.add(entry)
        chain.reach(span.last)
    if until == end.seq:
        chain.end_at(*end)
    if chain.seq == start:
        return None
    seal = Seal.signed(seals.signing_key(), chain.seq, chain.hash, datetime.now(UTC))
    # Another worker may have signed the same position.
    with suppress(IntegrityError):
        Checkpoint.objects.create(**msgspec.structs.asdict(seal))
    _keep_copy(seal)
    return seal


def _resumed(seq: int) -> Chain:
    """A chain that takes up just before this position, so that the entry there is checked again."""
    if seq < 1:
        return Chain(seals.site_keys())
    previous = next((entry.previous_hash for entry in Span(seq, seq).entries()), "")
    return Chain(seals.site_keys(), seq - 1, previous)


def _keep_copy(seal: Seal) -> None:
    path = copy_path()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
        draft.write(msgspec.json.encode(seal))
        draft.flush()
        os.fsync(draft.fileno())
    os.replace(draft.name, path)
