"""An announcement, as data and as text."""

from datetime import datetime
from typing import Any

import msgspec
from django.conf import settings

from telemetry.models.watchdogs import Alert, AlertState

Payload = dict[str, Any]


def payload(alert: Alert, now: datetime) -> Payload:
    """In the shape that Standard Webhooks recommends."""
    data = {
        "id": alert.pk,
        "watchdog_id": alert.watchdog_id,
        "condition": alert.condition,
        "subject": alert.subject,
        "state": alert.state,
        **(alert.announced or {}),
        "fired_at": alert.fired_at,
        "resolved_at": alert.resolved_at,
        "url": f"{root}/admin/telemetry/alert/{alert.pk}/" if (root := settings.QHORUS_PUBLIC_URL) else None,
    }
    return msgspec.to_builtins({"type": f"alert.{alert.state}", "timestamp": now, "data": data})


def title(alert: Payload) -> str:
    return f"{'Resolved: ' if alert['state'] == AlertState.RESOLVED else ''}{alert['condition']} {alert['subject']}"


def text(alert: Payload) -> str:
    return f"This no longer holds: {alert['summary']}" if alert["state"] == AlertState.RESOLVED else alert["summary"]
