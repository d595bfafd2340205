from celery import shared_task

from telemetry.delivery import couriers
from telemetry.watchdogs import sweeps


@shared_task(name="qhorus.sweep_watchdogs", every=5)
def sweep_watchdogs() -> None:
    """Evaluates the watchdogs, and raises, announces and resolves their alerts."""
    sweeps.sweep()
    couriers.send_out()
