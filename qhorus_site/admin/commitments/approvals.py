"""The queue of requests that wait for a person, oldest first."""

from typing import Any

from django.http import HttpRequest

from commitments.models import Commitment
from messaging.models import Message
from qhorus_site.admin.commitments.stuck import AWAITS_STAFF
from qhorus_site.admin.kit import counting, texts

SHOWN, CHARS = 20, 2000


def queue(request: HttpRequest) -> dict[str, Any]:
    waiting = Commitment.objects.filter(AWAITS_STAFF).order_by("id")
    shown = list(waiting[:SHOWN])
    ids = {id for commitment in shown for id in (commitment.chain_id, commitment.id)}
    said = texts.excerpts(Message.objects.all(), CHARS).in_bulk(ids)
    return {
        # Work that was handed to staff has a HANDOFF as well as its request.
        "queue": [(c, said[c.chain_id], said[c.id] if c.depth > 1 else None) for c in shown],
        "more": counting.count(waiting) > SHOWN,
    }
