"""The ledger as JSON Lines, and the check of such a file, which needs no database."""

from collections.abc import Collection, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import IO, Literal

import msgspec
from msgspec import Struct

from messaging import limits
from messaging.hashing import time_text
from messaging.ledger import ENTRIES
from messaging.models import Entry, Message
from messaging.refusals import Invalid
from telemetry.proof import seals, stored
from telemetry.proof.chain import Chain
from telemetry.proof.details import details_of
from telemetry.proof.faults import UNREADABLE, Fault, Progress, unwatched
from telemetry.proof.redaction import BODY, ERASURES, is_blank
from telemetry.proof.seals import PublicKey, Seal
from telemetry.proof.texts import Texts

# The largest message, with each of its bytes escaped as six, and its entry.
LINE_BYTES = 16 * limits.MESSAGE_BYTES


class Line(Struct, tag_field="record", forbid_unknown_fields=True):
    pass


class Header(Line, tag="header"):
    format: Literal[1]
    public_keys: list[PublicKey]


class Body(Struct, frozen=True, forbid_unknown_fields=True):
    salt: str | None = None
    content: str | None = None
    data: str | None = None
    telemetry: str | None = None


class EntryLine(Line, tag="entry"):
    seq: int
    format: int
    previous_hash: str
    hash: str
    created_at: str
    kind: str
    actor: str
    channel: str | None
    correlation_id: str | None
    tool_name: str | None
    duration_ms: float | None
    token_count: int | None
    context_window_pct: float | None
    details: str
    body: Body | None = None


class CheckpointLine(Line, tag="checkpoint"):
    checkpoint: Seal


class EndLine(Line, tag="end"):
    seq: int
    hash: str


_encode = msgspec.json.Encoder().encode_lines
_decode = msgspec.json.Decoder(EntryLine | CheckpointLine | EndLine).decode
_columns, _body = attrgetter(*EntryLine.__struct_fields__[:-1]), attrgetter(*BODY)


def export(progress: Progress = unwatched) -> Iterator[bytes]:
    """Whole lines, a page at a time. It copies the record as it is, sound or not."""
    yield _encode([Header(1, seals.site_keys())])
    done, end = 0, stored.end()
    while done < end.seq:
        for span in stored.spans(done, end.seq):
            messages, signed = span.messages(), {seal.seq: seal for seal in span.seals()}
            lines: list[Line] = []
            for entry in span.entries():
                lines.append(_line(entry, messages.get(entry.seq)))
                if entry.seq in signed:
                    lines.append(CheckpointLine(signed[entry.seq]))
            yield _encode(lines)
            progress(span.last, end.seq)
        done = end.seq
        # A message that was erased meanwhile may have gone out blank, so the entry that says why must go too.
        later = Entry.objects.filter(seq__gt=done, kind__in=ERASURES).order_by("seq").values_list("seq", "hash")
        end = stored.End(*later.last() or end)
    yield _encode([EndLine(*end)])


def _line(entry: Entry, message: Message | None) -> EntryLine:
    line = EntryLine(*_columns(entry))
    # SQLite gives None for a time that it cannot read.
    line.created_at = time_text(entry.created_at) if entry.created_at else ""
    if message and not is_blank(message):
        line.body = Body(*_body(message))
    return line


def verify(
    file: IO[bytes], held: Collection[Seal] = (), trusted: Collection[str] = (), progress: Progress = unwatched
) -> Chain:
    """With no `trusted` keys, it takes the word of the file and of the `held` checkpoints for them."""
    lines = (line for line in iter(partial(file.readline, LINE_BYTES), b"") if not line.isspace())
    try:
        header = msgspec.json.decode(next(lines, b""), type=Header)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"This is not an export of a ledger: its first line is no header ({error}).") from None
    chain = Chain(trusted or [*header.public_keys, *(seal.public_key for seal in held)])
    chain.expect(held)
    with closing(Texts()) as texts:
        for text in lines:
            match line := _read(text, chain.seq + 1):
                case EntryLine():
                    _check_entry(line, chain, texts)
                    if line.seq % stored.PAGE_ROWS == 0:
                        progress(line.seq, 0)
                case CheckpointLine(seal) if seal.seq == chain.seq:
                    chain.expect([seal])
                case CheckpointLine(seal):
                    raise Fault(min(seal.seq, chain.seq + 1), f"the checkpoint for {seal.seq} is not after its entry.")
                case EndLine(seq, hash):
                    chain.end_at(seq, hash)
                    if next(lines, None):
                        raise Fault(seq + 1, "the export goes on after its end line.")
                    texts.finish()
                    return chain
    raise Fault(chain.seq + 1, "the export was cut short: it has no end line.")


def _read(text: bytes, position: int) -> Line:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        raise Fault(position, f"the export's line cannot be read: {error}.") from None


def _check_entry(line: EntryLine, chain: Chain, texts: Texts) -> None:
    entry = ENTRIES.new(**msgspec.structs.asdict(line))
    try:
        entry.created_at = datetime.fromisoformat(line.created_at)
        exact = time_text(entry.created_at) == line.created_at
    except (*UNREADABLE, OverflowError):
        exact = False
    if not exact:
        raise Fault(chain.seq + 1, "the entry was altered: its time is not in the ledger's form.")
    chain.add(entry)
    details = details_of(entry)
    if entry.kind == Entry.MESSAGE:
        texts.check(entry.seq, line.body or Body(), details["digest"])
    elif line.body:
        raise Fault(entry.seq, "the entry has a text, and records no message.")
    texts.account(entry, details)
