"""Erases old text in bulk, a little in each transaction, so that the site goes on working."""

from datetime import UTC, datetime

from django.db.models import Exists, OuterRef, Q

from commitments.models import IS_ACTIVE, Commitment
from messaging.hashing import time_text
from messaging.input import numbers
from messaging.ledger import writing
from messaging.models import Message
from messaging.parties import Party
from messaging.refusals import Invalid, quote
from messaging.vocabulary import MessageType
from telemetry import periods
from telemetry.proof import scrub, stored
from telemetry.proof.faults import Progress, unwatched
from telemetry.proof.redaction import PRUNED, erase

AGES = "Give an age with its unit ('90d', '12 hours', 'P90D'), or a timestamp with an offset."


def cutoff(text: str) -> datetime:
    # Elsewhere '90' is seconds and '6m' is minutes. Whoever meant days or months here would lose everything.
    if numbers.exact(text.strip().lower().removesuffix("m")) is not None:
        raise Invalid(f"{quote(text)} could mean several things. {AGES}")
    if (moment := periods.moment(text, AGES)) > datetime.now(UTC):
        raise Invalid(f"{quote(text)} is in the future. {AGES}")
    return moment


def prune(party: Party, before: datetime, dry_run: bool = False, progress: Progress = unwatched) -> int:
    """Erases earlier notes and events, and the earlier messages of chains that closed earlier. Returns how many."""
    live = Commitment.objects.filter(IS_ACTIVE | Q(resolved_at__gte=before))
    # A question and its answer are kept for as long as the work that they are about.
    own, asked_about = (Exists(live.filter(chain_id=OuterRef(chain))) for chain in ("chain_id", "about_id"))
    old = Message.objects.filter(Q(type=MessageType.EVENT) | (~own & ~asked_about), size__gt=0, salt__isnull=False)
    count, last = 0, periods.last_position_before(before)
    for span in stored.spans(0, last):
        # Chosen outside the lock, which is safe: a closed chain never opens again.
        ids = list(old.filter(id__range=span).values_list("id", flat=True))
        if ids and not dry_run:
            with writing() as ledger:
                ids = erase(ledger, party, ids, PRUNED, {"before": time_text(before)})
        count += len(ids)
        progress(span.last, last)
    scrub.finish()
    return count
