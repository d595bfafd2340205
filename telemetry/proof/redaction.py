"""Erases a message's text wherever it is stored. The entry holds only a salted digest, so the chain still verifies."""

from collections.abc import Collection
from typing import Any

from django.db.models import F, Q

from commitments.models import Commitment
from messaging.input.jsontext import Cleaner
from messaging.ledger import Ledger, writing
from messaging.models import Message
from messaging.parties import Party
from messaging.refusals import Forbidden, Invalid, NotFound
from telemetry.proof import scrub

REDACTED, PRUNED = ERASURES = ("message.redacted", "messages.pruned")
BODY = dict.fromkeys(("salt", "content", "data", "telemetry"))
REASON_CHARS = 500


def is_blank(body: Any) -> bool:
    return body.salt is None and body.content is None and body.data is None and body.telemetry is None


def still_holding_text(ids: Collection[int]) -> list[int]:
    return list(Message.objects.filter(id__in=ids).exclude(**BODY).order_by("id").values_list("id", flat=True))


def redact(party: Party, message_id: int, reason: str) -> list[int]:
    """Returns the messages that it erased: this one and its copies, or none if that was done before."""
    if party.is_agent:
        raise Forbidden("Only staff may redact a message.")
    if not 0 < len(reason := Cleaner().text(reason.strip())) <= REASON_CHARS:
        raise Invalid(f"reason: say why, in at most {REASON_CHARS} characters, without quoting the text.")
    with writing() as ledger:
        if (channel := Message.objects.filter(id=message_id).values_list("channel", flat=True).first()) is None:
            raise NotFound(f"There is no message {message_id}.")
        erased = erase(ledger, party, _with_copies(message_id), REDACTED, {"reason": reason}, channel)
    scrub.finish()
    return erased


def erase(
    ledger: Ledger, party: Party, ids: Collection[int], kind: str, details: dict[str, Any], channel: str | None = None
) -> list[int]:
    """After the commit, the caller must `scrub.finish`."""
    if erased := still_holding_text(ids):
        Message.objects.filter(id__in=erased).update(**BODY, excerpt=None)
        ledger.record(party, kind, {"messages": erased, **details}, channel)
        scrub.require()
    return erased


def _with_copies(message_id: int) -> set[int]:
    """A retry by staff copies its request. The original and all retries, near or far, hold the same text."""
    retries = Commitment.objects.filter(id=F("chain_id"), about_id__isnull=False, is_question=None)
    found, new = set[int](), {message_id}
    while new:
        found |= new
        pairs = retries.filter(Q(id__in=new) | Q(about_id__in=new)).values_list("id", "about_id")
        new = {id for pair in pairs for id in pair if id} - found
    return found
