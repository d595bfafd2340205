"""Each destination with something due gets a thread, so a slow or dead receiver holds up nothing but its own alerts."""

import logging
import threading

from django.conf import settings
from django.db import connection

from telemetry.delivery import destinations, outbox, services, webhooks
from telemetry.delivery.guard import NotDelivered, guarded
from telemetry.models.watchdogs import Delivery

logger = logging.getLogger(__name__)

_out: dict[str, threading.Thread] = {}
_starting = threading.Lock()


def send_out() -> list[threading.Thread]:
    """Returns at once, with the threads that it started. They need no stopping: the outbox outlives them."""
    with _starting:
        for address in [address for address, thread in _out.items() if not thread.is_alive()]:
            del _out[address]
        started = {
            address: threading.Thread(target=_deliver_all, args=[address], name="courier", daemon=True)
            for address in outbox.addresses_due() - _out.keys()
        }
        for address, thread in started.items():
            thread.start()
            _out[address] = thread
        return list(started.values())


def _deliver_all(address: str) -> None:
    """Stops at the first failure, to spare a receiver that is in trouble."""
    try:
        while delivery := outbox.take(address):
            # Waiting for a receiver must not use up one of the database's connections.
            connection.close()
            error = _attempt(delivery)
            outbox.settle(delivery, error)
            if error:
                logger.warning("Delivery %d to %s failed: %s", delivery.pk, delivery.destination, error)
                break
    except Exception:
        logger.exception("Deliveries to %s were interrupted, and will be tried again.", destinations.label(address))
    finally:
        connection.close()


def _attempt(delivery: Delivery) -> str | None:
    """Returns why it failed, if it did."""
    # The operator wrote the site's URL, and so allowed its address.
    trusted = delivery.address == destinations.SITE
    try:
        with guarded(outbox.ATTEMPT_SECONDS, trusted):
            if destinations.kind(delivery.address) == destinations.Kind.WEBHOOK:
                webhooks.send(delivery)
            else:
                url = settings.QHORUS_ALERT_URL if trusted else delivery.address
                services.send(url, delivery.payload["data"], trusted)
    except NotDelivered as error:
        return str(error)
    except Exception as error:
        # Its text might quote the URL.
        return f"It could not be sent ({type(error).__name__})."
    return None
