"""One chain's story: its request, its links, and everything that was said and done about it."""

import json
from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from commitments import queries
from commitments.models import Commitment
from messaging.models import Entry, Message
from messaging.parties import target_for
from messaging.vocabulary import REQUESTS, STAFF, MessageType
from qhorus_site.admin.kit import cells, texts

EVENTS, RELATED = 100, 20
REQUEST_CHARS, EVENT_CHARS = 4000, 1000


@dataclass
class Event:
    message: Message
    # Each commitment of the story that it moved, with the state that it left it in.
    moves: list[tuple[int, str]]

    @property
    def by_staff(self) -> bool:
        return target_for(self.message.sender) == STAFF

    @property
    def word(self) -> str:
        if self.by_staff and self.message.type == MessageType.STATUS and not self.message.notice:
            return "Note"
        return cells.words(self.message.notice or self.message.type)


def of(commitment: Commitment) -> dict[str, Any]:
    links = queries.chains([commitment.id])
    related = list(Commitment.objects.filter(about_id=commitment.chain_id).order_by("-id")[:RELATED])
    chains = [commitment.chain_id, *(other.chain_id for other in related if other.is_question)]
    said = Message.objects.filter(chain_id__in=chains).order_by("-id")
    # The ids come first, from the index alone: sorting whole messages would read all their text.
    ids = list(said.values_list("id", flat=True)[: EVENTS + 1])
    return {
        "links": links,
        "last": links[-1],
        "request_message": texts.excerpts(Message.objects.all(), REQUEST_CHARS).get(id=commitment.chain_id),
        "retries": [other for other in related if not other.is_question and other.depth == 1],
        "events": _events(ids[:EVENTS]),
        "earlier": len(ids) > EVENTS,
        "deadline_source": _deadline_source(commitment),
    }


def _events(ids: list[int]) -> list[Event]:
    stated = dict(Entry.objects.filter(seq__in=ids).values_list("seq", "details"))
    events = []
    for message in texts.excerpts(Message.objects.filter(id__in=ids), EVENT_CHARS).order_by("id"):
        changes = json.loads(stated[message.id]).get("changes", ())
        events.append(Event(message, [(c["id"], c["state"].capitalize()) for c in changes if "state" in c]))
    return events


def _deadline_source(commitment: Commitment) -> str:
    """A deadline that somebody chose is on a message. The default is on the commitment alone."""
    if commitment.expires_at is None:
        return "The sender set none."
    until_closed = Q(id__lt=commitment.reply_id) if commitment.reply_id else Q()
    chosen = Message.objects.filter(until_closed, chain_id=commitment.chain_id, deadline__isnull=False)
    match chosen.order_by("-id").values_list("type", "sender").first():
        case (kind, _) if kind in REQUESTS:
            return "Set by the sender."
        case (kind, sender):
            return f"{'Set' if kind == MessageType.HANDOFF else 'Extended'} by {sender}."
    return "The default for a query: the sender set none."
