"""What the calls on watchdogs, alerts and silences take and return."""

from datetime import datetime
from typing import Any, Self

from msgspec import UNSET, Struct, UnsetType

from qhorus_site.wire import fields as f
from qhorus_site.wire.fields import Input
from qhorus_site.wire.inputs import Newest
from qhorus_site.wire.outputs import Row
from telemetry.delivery import destinations
from telemetry.models import watchdogs as models
from telemetry.models.watchdogs import AlertState, DeliveryState
from telemetry.watchdogs.conditions import CONDITIONS


class ChangeWatchdog(Input):
    keeps_null = True

    threshold = f.Parsed(
        lambda value: value,
        {"type": ["number", "string"]},
        "A percentage, a count, or seconds or an ISO 8601 duration, as the condition needs. Each has a default.",
    )
    channel = f.Name("With none, it watches all channels.")
    # Not a `List`, which would split a URL at its commas.
    destinations = f.Parsed(
        lambda value: [value] if isinstance(value, str) else value,
        {"type": "array", "items": {"type": "string"}, "maxItems": destinations.MOST},
        destinations.HELP,
    )
    enabled = f.Flag()
    secret = f.Text("Signs its webhooks: 'whsec_' and then base64. Null makes a new one.")


class CreateWatchdog(ChangeWatchdog):
    condition = f.Choice(CONDITIONS, f"One of {', '.join(CONDITIONS)}.", required=True)


class FindAlerts(Newest):
    state = f.List(f.Choice(AlertState), len(AlertState) * 2, "One or more states.")
    condition = f.Choice(CONDITIONS)
    subject = f.Identifier()


class CreateSilence(Input):
    duration = f.Duration("Seconds or an ISO 8601 duration.", required=True)
    watchdog_id = f.Cursor("With none, every watchdog.")
    subject = f.Identifier("With none, every subject.")
    reason = f.Text()


class Watchdog(Struct):
    id: int
    condition: str
    threshold: float | None
    channel: str | None
    destinations: list[str]
    enabled: bool
    error: str | None
    created_at: datetime
    # Shown when it is created or changed.
    secret: str | UnsetType = UNSET

    @classmethod
    def of(cls, row: models.Watchdog, secret: bool = False) -> Self:
        shown = (row.pk, row.condition, row.threshold, row.channel, destinations.labels(row), row.enabled, row.error)
        return cls(*shown, row.created_at, row.secret if secret else UNSET)


class Watchdogs(Struct):
    results: list[Watchdog]


class Delivery(Row):
    id: int
    event: str
    destination: str
    state: DeliveryState
    attempts: int
    error: str | None
    next_attempt_at: datetime | None
    delivered_at: datetime | None


class Alert(Row):
    id: int
    watchdog_id: int | None
    condition: str
    subject: str
    state: AlertState
    summary: str
    context: dict[str, Any]
    fired_at: datetime
    announced_at: datetime | None
    acknowledged_at: datetime | None
    acknowledged_by: str | None
    resolved_at: datetime | None
    deliveries: list[Delivery]

    @classmethod
    def of(cls, row: models.Alert) -> Self:
        """The row must come with its deliveries."""
        shown = cls.copy_of(row)
        shown.deliveries = [Delivery.copy_of(sent) for sent in sorted(row.deliveries.all(), key=lambda sent: sent.pk)]
        return shown


class Alerts(Struct):
    results: list[Alert]
    next: str | None


class Silence(Row):
    id: int
    watchdog_id: int | None
    subject: str | None
    until: datetime
    reason: str
    created_by: str
    created_at: datetime


class Silences(Struct):
    results: list[Silence]
