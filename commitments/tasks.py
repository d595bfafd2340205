from celery import shared_task

from commitments import sweeps


@shared_task(name="qhorus.sweep_deadlines", every=1)
def sweep_deadlines() -> None:
    """Expires overdue commitments and takes back lapsed leases."""
    sweeps.sweep()
