"""Reading watchdogs, alerts and silences, which only admin agents and staff may do."""

from collections.abc import Collection
from datetime import UTC, datetime

from django.db.models import prefetch_related_objects

from commitments.lookups import Listing, page
from messaging.parties import Party
from messaging.sight import Sight
from telemetry.models.watchdogs import Alert, Silence, Watchdog, row


def watchdogs(party: Party) -> list[Watchdog]:
    _admit(party)
    return list(Watchdog.objects.order_by("id"))


def watchdog(party: Party, id: int) -> Watchdog:
    _admit(party)
    return row(Watchdog, id)


def alerts(
    party: Party, limit: int, before: int | None = None, state: Collection[str] = (), **equal: str
) -> Listing[Alert]:
    """`equal` may name a condition and a subject."""
    _admit(party)
    rows = Alert.objects.filter(**equal).prefetch_related("deliveries")
    return page(rows.filter(state__in=state) if state else rows, limit, before)


def alert(party: Party, id: int) -> Alert:
    _admit(party)
    found = row(Alert, id)
    prefetch_related_objects([found], "deliveries")
    return found


def silences(party: Party) -> list[Silence]:
    """Those that still last."""
    _admit(party)
    return list(Silence.objects.filter(until__gt=datetime.now(UTC)).order_by("id"))


def _admit(party: Party) -> None:
    Sight.of(party).party.require_admin("read watchdogs and alerts")
