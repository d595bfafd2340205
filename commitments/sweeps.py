"""What beat does for deadlines and leases. The database holds the work, so a sweep is safe to miss or run twice."""

import logging
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from itertools import islice

from django.db.models import QuerySet

from commitments import gate
from commitments.models import IS_ACTIVE, Commitment
from messaging import pulses
from messaging.ledger import writing

logger = logging.getLogger(__name__)

PULSE = "deadlines"
# Few enough that agents' sends get the write lock between two batches without a noticeable wait.
BATCH = 250
# What one sweep leaves, the next one takes.
MOST = 50_000


def sweep() -> None:
    now = datetime.now(UTC)
    _each(Commitment.objects.filter(IS_ACTIVE, expires_at__lte=now).order_by("expires_at"), gate.Expire)
    _each(Commitment.objects.filter(lease_expires_at__lte=now).order_by("lease_expires_at"), gate.Lapse)
    with writing() as ledger:
        pulses.record(ledger, PULSE)


def _each(due: QuerySet[Commitment], order: Callable[[Sequence[int]], gate.Order[None]]) -> None:
    ids = iter(due.values_list("id", flat=True)[:MOST])
    while batch := list(islice(ids, BATCH)):
        _carry_out(batch, order)


def _carry_out(ids: list[int], order: Callable[[Sequence[int]], gate.Order[None]]) -> None:
    [error] = gate.dispatch([order(ids)])
    if error and len(ids) > 1:
        # One bad row must not keep the rest from expiring.
        for id in ids:
            _carry_out([id], order)
    elif error:
        logger.error("Commitment %d could not be swept.", ids[0], exc_info=error)
