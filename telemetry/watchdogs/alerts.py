"""An alert's life: firing, perhaps acknowledged, then resolved. Whoever changes one holds the write lock."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from commitments.gate.book import Book
from telemetry.delivery import destinations
from telemetry.delivery.announcing import announce
from telemetry.models.watchdogs import Alert, AlertState, Watchdog
from telemetry.watchdogs import hush
from telemetry.watchdogs.condition import Condition

CHANGING = ("state", "summary", "context", "announced", "announced_at", "resolved_at")


class Step(NamedTuple):
    """With no `alert_id` it raises an alert, and with no `context` it resolves one."""

    alert_id: int | None
    subject: str = ""
    summary: str = ""
    context: Any = None
    quiet_until: datetime | None = None

    @classmethod
    def to(cls, finding: Condition, alert_id: int | None = None, quiet_until: datetime | None = None) -> "Step":
        return cls(alert_id, finding.subject, finding.describe(), finding.context, quiet_until)


def record(book: Book, watchdog: Watchdog, steps: Sequence[Step], quiet: hush.Hush) -> None:
    known = Alert.objects.in_bulk([step.alert_id for step in steps if step.alert_id])
    quiet.read_silences(book.now)
    heard = bool(destinations.of(watchdog))
    lasting, news, ended = [], [], []
    for step in steps:
        alert = known[step.alert_id] if step.alert_id else _raised(book, watchdog, step)
        if step.context is None:
            ended.append(alert)
            continue
        lasting.append(alert)
        alert.summary, alert.context = step.summary, step.context
        untold = alert.state == AlertState.FIRING and not alert.announced_at
        if heard and untold and not quiet.holds(watchdog, alert.subject, alert.quiet_until):
            alert.announced_at, alert.announced = book.now, {"summary": alert.summary, "context": alert.context}
            news.append(alert)
    _save(lasting)
    announce(book, watchdog, news)
    resolve(book, watchdog, ended)
    hush.let_catch_up(watchdog, ended, book.now)


def resolve(book: Book, watchdog: Watchdog, alerts: Collection[Alert]) -> None:
    """Whoever heard of an alert hears of its end, silenced or not, so that no incident is left open elsewhere."""
    for alert in alerts:
        alert.state, alert.resolved_at = AlertState.RESOLVED, book.now
    _save(alerts)
    announce(book, watchdog, [alert for alert in alerts if alert.announced_at])


def _raised(book: Book, watchdog: Watchdog, step: Step) -> Alert:
    return Alert(
        watchdog=watchdog,
        condition=watchdog.condition,
        subject=step.subject,
        state=AlertState.FIRING,
        fired_at=book.now,
        quiet_until=step.quiet_until,
    )


def _save(alerts: Collection[Alert]) -> None:
    # An upsert, because `bulk_update` takes many times as long to build its statement.
    Alert.objects.bulk_create(alerts, update_conflicts=True, unique_fields=["id"], update_fields=CHANGING)
