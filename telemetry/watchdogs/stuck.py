"""The watchdogs' idea of stuck work, for those who list commitments."""

from datetime import datetime, timedelta

from django.db.models import Min, Q
from django.db.models.lookups import LessThanOrEqual

from commitments.models import IS_ACTIVE, IS_OPEN
from telemetry.models.watchdogs import IS_UNRESOLVED, Alert, Watchdog
from telemetry.watchdogs.conditions import CONDITIONS
from telemetry.watchdogs.scene import LAST_WORD


def unacknowledged(now: datetime, seconds: float) -> Q:
    return IS_OPEN & Q(created_at__lte=now - timedelta(seconds=seconds))


def stalled(now: datetime, seconds: float) -> Q:
    since = now - timedelta(seconds=seconds)
    return IS_ACTIVE & Q(acknowledged_at__lte=since) & Q(LessThanOrEqual(LAST_WORD, since))


def threshold(condition: str) -> float:
    """That of the keenest watchdog on all channels, else the condition's default."""
    watching = Watchdog.objects.filter(condition=condition, channel=None, enabled=True)
    return watching.aggregate(least=Min("threshold", default=float(CONDITIONS[condition].default or 0)))["least"]


def subjects(condition: str) -> list[str]:
    """Those with an unresolved alert."""
    alerts = Alert.objects.filter(IS_UNRESOLVED, watchdog__condition=condition)
    return sorted(set(alerts.values_list("subject", flat=True)))
