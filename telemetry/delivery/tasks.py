from celery import shared_task

from telemetry.delivery import couriers


@shared_task(name="qhorus.deliver_alerts", every=5)
def deliver_alerts() -> None:
    """Starts sending the outbox's deliveries that are due."""
    couriers.send_out()
