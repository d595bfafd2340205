"""Deliveries that are still to be made. One leaves only after its receiver has taken it, so a crash loses none."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from django.db.models import Exists, OuterRef, QuerySet

from messaging.ledger import writing
from messaging.parties import Party
from messaging.refusals import Conflict
from telemetry.delivery import destinations
from telemetry.models.watchdogs import IS_PENDING, Delivery, DeliveryState, Watchdog, row

ATTEMPT_SECONDS = 15
# If no result is recorded by then, the process that took the delivery has died.
LEASE = timedelta(seconds=2 * ATTEMPT_SECONDS)
# The wait after each failed attempt. They add up to a little over a day.
BACK_OFF = [timedelta(seconds=seconds) for seconds in (5, 15, 60, 300, 900, 1800, 3600, 7200, 14400, 28800, 43200)]

PENDING = Delivery.objects.filter(IS_PENDING)


def depth() -> int:
    return PENDING.count()


def addresses_due() -> set[str]:
    return set(_due(datetime.now(UTC)).values_list("address", flat=True).distinct())


def _due(now: datetime) -> QuerySet[Delivery]:
    # A recovery must not overtake its alert.
    earlier = Delivery.objects.filter(alert=OuterRef("alert"), address=OuterRef("address"), id__lt=OuterRef("id"))
    return PENDING.filter(~Exists(earlier.filter(IS_PENDING)), next_attempt_at__lte=now)


def take(address: str) -> Delivery | None:
    with writing() as ledger:
        delivery = _due(ledger.now).filter(address=address).order_by("next_attempt_at", "id").first()
        if delivery:
            delivery.attempts, delivery.next_attempt_at = delivery.attempts + 1, ledger.now + LEASE
            delivery.save(update_fields=["attempts", "next_attempt_at"])
        return delivery


def settle(delivery: Delivery, error: str | None) -> None:
    with writing() as ledger:
        stored = Delivery.objects.filter(pk=delivery.pk)
        if error is None:
            stored.update(state=DeliveryState.DELIVERED, delivered_at=ledger.now, next_attempt_at=None, error=None)
        elif delivery.attempts > len(BACK_OFF):
            _give_up(stored, error)
        else:
            stored.filter(IS_PENDING).update(next_attempt_at=ledger.now + BACK_OFF[delivery.attempts - 1], error=error)


def _give_up(deliveries: QuerySet[Delivery], error: str) -> None:
    deliveries.filter(IS_PENDING).update(state=DeliveryState.FAILED, next_attempt_at=None, error=error)


def follow(watchdog: Watchdog, before: Collection[str]) -> None:
    """Brings a changed watchdog's unsent deliveries into line with it. The caller holds the write lock."""
    unsent = Delivery.objects.filter(alert__watchdog=watchdog, state__in=(DeliveryState.PENDING, DeliveryState.FAILED))
    unsent.exclude(secret=watchdog.secret).update(secret=watchdog.secret)
    removed = set(before) - set(destinations.of(watchdog))
    _give_up(unsent.filter(address__in=removed), "The destination was removed from its watchdog.")


def retry(actor: Party, delivery_id: int) -> Delivery:
    """Makes a pending or failed delivery due now, with all its attempts before it."""
    with writing() as ledger:
        ledger.directory.verify(actor).require_admin("retry deliveries")
        delivery = row(Delivery, delivery_id)
        if delivery.state not in (DeliveryState.PENDING, DeliveryState.FAILED):
            raise Conflict("already_closed", f"Delivery {delivery_id} was {delivery.state}, so it cannot be retried.")
        later = Delivery.objects.filter(alert=delivery.alert_id, address=delivery.address, id__gt=delivery_id)
        if later.filter(state=DeliveryState.DELIVERED).exists():
            raise Conflict("already_closed", f"The recovery has been delivered, so delivery {delivery_id} is old news.")
        delivery.state, delivery.attempts, delivery.next_attempt_at = DeliveryState.PENDING, 0, ledger.now
        delivery.save()
        ledger.record(actor, "delivery.retried", {"delivery_id": delivery_id, "alert_id": delivery.alert_id})
        return delivery
