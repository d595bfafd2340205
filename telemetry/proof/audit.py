"""Verifies the stored record: the chain, its checkpoints, and every message and commitment against it."""

from collections.abc import Collection, Iterator
from contextlib import closing
from typing import Any

from messaging import hashing
from messaging.models import Entry, Message
from telemetry.proof import checkpoints, seals, stored
from telemetry.proof.chain import Chain
from telemetry.proof.details import details_of
from telemetry.proof.faults import Fault, Progress, unwatched
from telemetry.proof.redaction import ERASURES, still_holding_text
from telemetry.proof.replay import Replay
from telemetry.proof.seals import Seal
from telemetry.proof.stored import Span
from telemetry.proof.texts import Texts

NO_FACTS = dict.fromkeys(hashing.MESSAGE_FACTS)


def verify(held: Collection[Seal] = (), trusted: Collection[str] = (), progress: Progress = unwatched) -> Chain:
    """Raises the first `Fault`. `held` are checkpoints kept elsewhere, and `trusted` replaces the site's keys."""
    chain = Chain(trusted or seals.site_keys())
    # Checkpoints first: one that is signed after the end is read could lie beyond it.
    chain.expect([*held, *checkpoints.last_known()])
    end = stored.end()
    with closing(Texts()) as texts, closing(Replay()) as replay:
        for span in stored.spans(0, end.seq):
            chain.expect(span.seals())
            _check_page(span, chain, texts, replay)
            progress(span.last, end.seq)
        chain.end_at(*end)
        stored.check_nothing_outside()
        _catch_up(chain, texts, replay)
    return chain


def _follow(span: Span, chain: Chain, texts: Texts) -> Iterator[tuple[Entry, dict[str, Any]]]:
    for entry in span.entries():
        chain.add(entry)
        details = details_of(entry)
        texts.account(entry, details)
        yield entry, details
    chain.reach(span.last)


def _check_page(span: Span, chain: Chain, texts: Texts, replay: Replay) -> None:
    messages, changes = span.messages(), []
    try:
        for entry, details in _follow(span, chain, texts):
            changes += _take_changes(entry, details)
            _check_message(entry, details, messages.get(entry.seq), texts)
    except Fault as fault:
        # A commitment before it on this page may be the first that is bad.
        if (last := fault.position - 1) >= span.first:
            replay.check(Span(span.first, last), [each for each in changes if each[0].seq <= last])
        raise
    replay.check(span, changes)


def _check_message(entry: Entry, details: dict[str, Any], message: Message | None, texts: Texts) -> None:
    if entry.kind == Entry.MESSAGE:
        if message is None:
            raise Fault(entry.seq, f"message {entry.seq} is missing.")
        texts.check(entry.seq, message, details.pop("digest"))
        _check_facts(entry, details, message)
    elif message:
        raise Fault(entry.seq, f"message {entry.seq} exists, and its entry records no message.")
    elif entry.kind in ERASURES and (back := still_holding_text(details["messages"])):
        raise Fault(back[0], f"message {back[0]} has its text, which entry {entry.seq} erased.")


def _take_changes(entry: Entry, details: dict[str, Any]) -> list[tuple[Entry, dict[str, Any]]]:
    return [(entry, change) for change in details.pop("changes", ())] if entry.kind == Entry.MESSAGE else []


def _check_facts(entry: Entry, stated: dict[str, Any], message: Message) -> None:
    stated.update(
        sender=entry.actor, channel=entry.channel, correlation_id=entry.correlation_id, created_at=entry.created_at
    )
    stored.compare(message, NO_FACTS | stated | {"excerpt": message.expected_excerpt()})


def _catch_up(chain: Chain, texts: Texts, replay: Replay) -> None:
    """On a live site some rows were newer than the entries read. The entries written since must account for them."""
    while texts.first() or replay.first():
        end = stored.end()
        replay.expect_between(chain.seq, end.seq)
        for span in stored.spans(chain.seq, end.seq):
            followed = _follow(span, chain, texts)
            replay.catch_up(span, [change for each in followed for change in _take_changes(*each)])
        texts.finish()
