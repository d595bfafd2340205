"""Announces alerts, in the transaction that changes them: inside Qhorus at once, and outside through the outbox."""

from collections.abc import Iterable

from commitments.gate.book import Book
from messaging.directory import Directory
from messaging.drafts import Body
from messaging.models import Channel
from messaging.parties import SYSTEM
from messaging.vocabulary import GENERAL, MessageType, Notice
from telemetry.delivery import destinations, wording
from telemetry.delivery.destinations import Kind
from telemetry.models.watchdogs import Alert, Delivery, DeliveryState, Watchdog


def announce(book: Book, watchdog: Watchdog, alerts: Iterable[Alert]) -> None:
    deliveries = []
    addresses = {address: destinations.label(address) for address in destinations.of(watchdog)}
    for alert in alerts:
        payload = wording.payload(alert, book.now)
        for address, label in addresses.items():
            delivery = Delivery(
                alert=alert, event=alert.state, address=address, destination=label, payload=payload, created_at=book.now
            )
            if destinations.kind(address) in (Kind.WEBHOOK, Kind.APPRISE):
                delivery.state, delivery.next_attempt_at = DeliveryState.PENDING, book.now
                delivery.secret = watchdog.secret
            elif _post(book, address, payload["data"]):
                delivery.state, delivery.delivered_at = DeliveryState.DELIVERED, book.now
            else:
                delivery.state = DeliveryState.WITHHELD
                delivery.error = "It draws on a private channel that some who could read it there may not see."
            deliveries.append(delivery)
    Delivery.objects.bulk_create(deliveries)


def _post(book: Book, address: str, alert: wording.Payload) -> bool:
    directory, name = book.directory, address.partition(":")[2]
    sources = [directory.channels[channel.lower()] for channel in alert["context"]["channels"]]
    private = [channel for channel in sources if channel.private]
    if destinations.kind(address) == Kind.CHANNEL:
        target, places = None, [directory.channels[name.lower()]]
    else:
        # A target does not hide a message, so one for an inbox needs a channel that hides it too.
        reader = directory.agent(name).party()
        target, places = (
            name,
            [channel for channel in private or [directory.channels[GENERAL]] if channel.admits(reader)],
        )
    for place in places:
        if all(_hides_as_well(directory, place, channel) for channel in private):
            body = Body.of(f"{wording.title(alert)}\n{wording.text(alert)}", alert)
            book.post(SYSTEM, MessageType.STATUS, body, channel=place.name, target=target, notice=Notice.ALERT)
            return True
    return False


def _hides_as_well(directory: Directory, place: Channel, source: Channel) -> bool:
    outsiders = set(place.members) - set(source.members)
    return place.private and all(source.admits(directory.agent(name).party()) for name in outsiders)
