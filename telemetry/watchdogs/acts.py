"""Administrative acts on watchdogs, alerts and silences."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from commitments import gate
from commitments.gate.book import Book
from messaging.directory import Directory
from messaging.drafts import Body
from messaging.input import names, times
from messaging.ledger import writing
from messaging.parties import SYSTEM, Party
from messaging.refusals import Conflict, Invalid, NotFound, quote
from messaging.sight import Sight
from telemetry.delivery import destinations, outbox
from telemetry.models.watchdogs import IS_UNRESOLVED, Alert, AlertState, Silence, Watchdog, new_secret, row
from telemetry.watchdogs import alerts
from telemetry.watchdogs.conditions import CONDITIONS

MOST_WATCHDOGS = 500
REASON_CHARS = 1000
# Standard Webhooks asks for 24 to 64 bytes.
SECRET = re.compile(r"whsec_(?:[A-Za-z0-9+/]{4}){8,21}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def create(actor: Party, settings: dict[str, Any]) -> Watchdog:
    sight = _admitted(actor)
    with _field("condition"):
        condition = names.choice(settings.get("condition"), CONDITIONS)
    watchdog = Watchdog(condition=condition, threshold=CONDITIONS[condition].default)
    settings = _read(sight.directory, watchdog, settings)
    with gate.open_book() as book:
        actor = _admit(book.directory, actor)
        if Watchdog.objects.count() >= MOST_WATCHDOGS:
            raise Invalid(f"A site may have at most {MOST_WATCHDOGS} watchdogs. Delete one first.")
        watchdog.created_at = book.now
        return _save(book, actor, "watchdog.created", watchdog, settings)


def change(actor: Party, id: int, settings: dict[str, Any]) -> Watchdog:
    """A setting of None goes back to its default."""
    settings = _read(_admitted(actor).directory, row(Watchdog, id), settings)
    with gate.open_book() as book:
        actor, watchdog = _admit(book.directory, actor), row(Watchdog, id)
        before = destinations.of(watchdog)
        _save(book, actor, "watchdog.changed", watchdog, settings)
        outbox.follow(watchdog, before)
        if not watchdog.enabled:
            _resolve_all(book, watchdog)
        return watchdog


def delete(actor: Party, id: int) -> None:
    """Its alerts are resolved, and kept."""
    with gate.open_book() as book:
        actor, watchdog = _admit(book.directory, actor), row(Watchdog, id)
        book.ledger.record(actor, "watchdog.deleted", _details(watchdog), watchdog.channel)
        _resolve_all(book, watchdog)
        watchdog.delete()


def acknowledge(actor: Party, alert_id: int) -> Alert:
    with writing() as ledger:
        actor, alert = _admit(ledger.directory, actor), row(Alert, alert_id)
        if alert.state == AlertState.RESOLVED:
            raise Conflict("already_closed", f"Alert {alert_id} is already resolved.")
        if alert.state == AlertState.FIRING:
            alert.state, alert.acknowledged_at, alert.acknowledged_by = AlertState.ACKNOWLEDGED, ledger.now, actor.name
            alert.save()
            ledger.record(actor, "alert.acknowledged", {"alert_id": alert_id, "condition": alert.condition})
        return alert


def silence(
    actor: Party, duration: object, watchdog_id: int | None = None, subject: str | None = None, reason: str = ""
) -> Silence:
    """Silences a watchdog, a subject, or one subject of one watchdog."""
    with writing() as ledger:
        actor = _admit(ledger.directory, actor)
        if watchdog_id is None and not subject:
            raise Invalid("Say what to silence: a watchdog_id, a subject, or both.")
        if len(reason) > REASON_CHARS:
            raise Invalid(f"reason: at most {REASON_CHARS:,} characters.")
        made = Silence(reason=Body.of(reason.strip()).content or "", created_by=actor.name, created_at=ledger.now)
        with _field("duration"):
            made.until = ledger.now + times.duration(duration)
        with _field("watchdog_id"):
            made.watchdog = None if watchdog_id is None else row(Watchdog, watchdog_id)
        with _field("subject"):
            made.subject = names.identifier(subject) if subject else None
        made.save()
        details = {"silence_id": made.pk, "watchdog_id": watchdog_id, "subject": made.subject, "until": made.until}
        ledger.record(actor, "silence.created", details)
        return made


def end_silence(actor: Party, id: int) -> None:
    with writing() as ledger:
        actor, made = _admit(ledger.directory, actor), row(Silence, id)
        if made.until > ledger.now:
            Silence.objects.filter(pk=id).update(until=ledger.now)
            ledger.record(actor, "silence.ended", {"silence_id": id})


def _admit(directory: Directory, actor: Party) -> Party:
    actor = directory.verify(actor)
    actor.require_admin("change watchdogs and alerts")
    return actor


def _admitted(actor: Party) -> Sight:
    sight = Sight.of(actor)
    _admit(sight.directory, actor)
    return sight


def _read(directory: Directory, watchdog: Watchdog, settings: dict[str, Any]) -> dict[str, Any]:
    """Done before the lock is taken, as checking an Apprise URL can take a second."""
    clean: dict[str, Any] = {}
    for name, value in settings.items():
        with _field(name):
            match name:
                case "condition":
                    if names.choice(value, CONDITIONS) != watchdog.condition:
                        raise Invalid("it cannot be changed. Create another watchdog.")
                case "threshold":
                    clean[name] = CONDITIONS[names.choice(watchdog.condition, CONDITIONS)].read_threshold(value)
                case "channel":
                    clean[name] = directory.channel(SYSTEM, names.name(value)).name if value else None
                case "destinations":
                    clean[name] = destinations.read(
                        directory, [] if value is None else value, kept=watchdog.destinations
                    )
                case "enabled":
                    clean[name] = value is None or names.flag(value)
                case "secret":
                    if value and not SECRET.fullmatch(value := str(value).strip()):
                        raise Invalid("give 'whsec_' and then 24 to 64 bytes in base64, or null for a new one.")
                    clean[name] = value or new_secret()
                case _:
                    raise Invalid(f"{quote(name)} is not a setting of a watchdog.")
    return clean


@contextmanager
def _field(name: str) -> Iterator[None]:
    try:
        yield
    except (Invalid, NotFound) as error:
        raise Invalid(f"{name}: {error.detail}") from None


def _save(book: Book, actor: Party, act: str, watchdog: Watchdog, settings: dict[str, Any]) -> Watchdog:
    for setting, value in settings.items():
        setattr(watchdog, setting, value)
    watchdog.version, watchdog.error = book.ledger.next_seq, None
    watchdog.save()
    book.ledger.record(actor, act, _details(watchdog) | {"set": sorted(settings)}, watchdog.channel)
    return watchdog


def _details(watchdog: Watchdog) -> dict[str, Any]:
    return {
        "watchdog_id": watchdog.pk,
        "condition": watchdog.condition,
        "threshold": None if watchdog.threshold is None else f"{watchdog.threshold:.15g}",
        "enabled": watchdog.enabled,
        "destinations": [destinations.kind(address) for address in watchdog.destinations],
    }


def _resolve_all(book: Book, watchdog: Watchdog) -> None:
    alerts.resolve(book, watchdog, list(watchdog.alerts.filter(IS_UNRESOLVED)))
